package reply

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Operations returns the handlers of the service's operations.
func (s *Service) Operations() []operation.Handler {
	return []operation.Handler{operation.Implement(api.SessionsRepost, s.Repost)}
}

// Repost queues a failed reply again, for when its cause has been mended.
func (s *Service) Repost(ctx context.Context, in api.SessionRef) (current api.Session, err error) {
	err = s.options.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(ctx, session.Topic); err != nil {
			return err
		}
		if current, err = session.Get(ctx, tx, in.ID); err != nil {
			return err
		}
		if current.Reply == nil || current.Reply.Status != api.ReplyFailed || !current.Status.Finished() {
			return api.ErrConflict.With("session %s has no failed reply", in.ID)
		}
		if err := s.changed(ctx, tx, current); err != nil {
			return err
		}
		current, err = session.Get(ctx, tx, in.ID)
		return err
	})
	return current, err
}
