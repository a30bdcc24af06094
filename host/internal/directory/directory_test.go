package directory

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcell/hookcell/host/api"
)

func TestPresetsAreReadable(t *testing.T) {
	for name := range presets {
		assert.NoError(t, Page{Preset: name}.validate(), name)
	}
	assert.InDelta(t, 21, contrast("#000000", "#ffffff"), 0.001)
	assert.InDelta(t, 4.48, contrast("#777777", "#FFFFFF"), 0.005)
}

func TestBadConfigIsNamed(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"page.preset":                         func(c *Config) { c.Page.Preset = "neon" },
		"colors.accent must be like":          func(c *Config) { c.Page.Tokens.Colors.Accent = "red;}" },
		"colors.accent #dddddd on background": func(c *Config) { c.Page.Tokens.Colors.Accent = "#dddddd" },
		"colors.text #14181f on surface":      func(c *Config) { c.Page.Tokens.Colors.Surface = "#000000" },
		"family names":                        func(c *Config) { c.Page.Tokens.Fonts.Body = []string{`a"}</style>`} },
		`got "javascript:`:                    func(c *Config) { c.Page.Tokens.Fonts.StylesheetURL = "javascript:alert(1)" },
		`got "//elsewhere`:                    func(c *Config) { c.Page.Tokens.Fonts.StylesheetURL = "//elsewhere.example/a.css" },
		"publicUrl":                           func(c *Config) { c.PublicURL = "https://user:password@example.com" },
		"provider":                            func(c *Config) { c.Provider.Organization = "Acme" },
	} {
		c := DefaultConfig()
		change(&c)
		assert.ErrorContains(t, c.Validate(), want)
	}
}

func TestPageListsEachOperationOnceAndRunsNothing(t *testing.T) {
	c := DefaultConfig()
	c.Page.Tokens = Tokens{Colors{Accent: "#2B302C"}, Fonts{Body: []string{"Instrument Sans"}, StylesheetURL: "/fonts/page.css"}}
	assert.NoError(t, c.Validate())
	w := httptest.NewRecorder()
	writePage(w, c.Page, newCard(c.Identity, "https://agents.example/base", []api.Offer{{Key: "sum", Description: "<script>alert(1)</script>"}}))
	page := w.Body.String()
	for _, once := range []string{"/base/entrypoints/sum/invoke", "/base/entrypoints/sum/stream", "--accent:#2B302C", `--body:"Instrument Sans",system-ui`, `href="/fonts/page.css"`} {
		assert.Equal(t, 1, strings.Count(page, once), once)
	}
	assert.NotContains(t, page, "<script")
	assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
}
