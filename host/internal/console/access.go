package console

import "github.com/hookcell/hookcell/host/api"

func tokensPage(v *visit) {
	v.show(page{Template: "tokens", Section: "tokens", Title: "Tokens", Data: struct {
		api.Page[api.Token]
		Scopes []api.Scope
	}{readQuery(v, api.TokensList), api.Scopes}})
}

func auditPage(v *visit) {
	v.show(page{Template: "audit", Section: "audit", Title: "Audit log", Refresh: v.whileNewest(), Data: readQuery(v, api.AuditList)})
}
