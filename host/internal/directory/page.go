package directory

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })
)

// pageModel is all that the template can see.
type pageModel struct {
	Card               *a2a.AgentCard
	BaseURL, BasePath  string
	Preset, Stylesheet string
	Style              template.CSS
}

func writePage(w http.ResponseWriter, page Page, card *a2a.AgentCard) {
	theme := page.theme()
	model := pageModel{
		Card: card, BaseURL: baseURL(card), Preset: page.Preset,
		Stylesheet: theme.Fonts.StylesheetURL, Style: template.CSS(theme.variables() + pageStyle),
	}
	if base, err := url.Parse(model.BaseURL); err == nil {
		model.BasePath = base.Path
	}
	digest := sha256.Sum256([]byte(model.Style))
	policy := "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	if model.Stylesheet != "" {
		policy += " 'self' https:; font-src 'self' https:"
	}
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Referrer-Policy", "no-referrer")
	_ = pageTemplate().Execute(w, model) // It fails only if the reader has gone.
}
