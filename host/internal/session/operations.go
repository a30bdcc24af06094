package session

import (
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
)

// Operations returns the handlers of every sessions operation.
func (s *Service) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.SessionsList, s.List),
		operation.Implement(api.SessionsGet, s.Get),
		operation.ImplementStream(api.SessionsLogs, s.Logs),
		operation.Implement(api.SessionsDiff, s.Diff),
		operation.Implement(api.SessionsUsage, s.Usage),

		operation.Implement(api.SessionsApprove, s.Approve),
		operation.Implement(api.SessionsReject, s.Reject),
		operation.Implement(api.SessionsCancel, s.Cancel),
		operation.Implement(api.SessionsRetry, s.Retry),
		operation.Implement(api.SessionsFollowUp, s.FollowUp),
		operation.Implement(api.SessionsApproveAll, s.ApproveAll),
		operation.Implement(api.SessionsRejectAll, s.RejectAll),
		operation.Implement(api.SessionsCancelAll, s.CancelAll),

		operation.Implement(api.SessionsClaim, s.Claim),
		operation.Implement(api.SessionsClaimNext, s.ClaimNext),
		operation.Implement(api.SessionsRenew, s.Renew),
		operation.Implement(api.SessionsComplete, s.Complete),
	}
}
