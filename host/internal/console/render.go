package console

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/hookcell/hookcell/host/api"
)

//go:embed templates
var templateFiles embed.FS

const (
	htmlType = "text/html; charset=utf-8"
	// writeTimeout is how long a browser may take over one reply.
	writeTimeout = 10 * time.Minute
)

// How often the browser asks again for a page that can change.
const (
	briskly  = time.Second
	steadily = 2 * time.Second
	slowly   = 5 * time.Second
)

// page is a whole document.
type page struct {
	// Template shows Data, and Section marks the place in the navigation.
	Template, Section, Title string
	Data                     any
	// Refresh is zero for a page that stands still.
	Refresh time.Duration
}

func (c *console) parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(formats).Funcs(template.FuncMap{
		"link":   c.link,
		"asset":  func(name string) string { return c.link("/assets/" + edition() + "/" + name) },
		"action": func(operation string, query ...any) string { return c.link("/do/"+operation, query...) },
	}).ParseFS(templateFiles, "templates/*.html"))
}

// link returns the address of a path in the console. The query alternates names
// and values, and leaves out the empty ones.
func (c *console) link(path string, query ...any) string {
	values := url.Values{}
	for i := 0; i+1 < len(query); i += 2 {
		if value := fmt.Sprint(query[i+1]); value != "" {
			values.Set(fmt.Sprint(query[i]), value)
		}
	}
	return (&url.URL{Path: c.root + path, RawQuery: values.Encode()}).String()
}

// show sends a page, or else the problem that kept it from being read.
func (v *visit) show(p page) {
	if v.problem != nil {
		v.fail(v.problem)
		return
	}
	v.sendPage(http.StatusOK, p)
}

// showPart is [visit.show] for what the browser puts into a page that it has.
func (v *visit) showPart(name string, data any) {
	if v.problem != nil {
		v.fail(v.problem)
		return
	}
	v.send(http.StatusOK, name, v.view(data))
}

// download is [visit.show] for a file, which a browser must save and not open.
func (v *visit) download(name, content string) {
	if v.problem != nil {
		v.fail(v.problem)
		return
	}
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_ = v.write(http.StatusOK, "application/octet-stream", content)
}

func (v *visit) fail(problem *api.Error) {
	if v.wantsPage() {
		v.sendPage(problem.Status, page{Template: "failure", Title: strings.TrimSuffix(problem.Title, "."), Data: problem})
		return
	}
	v.send(problem.Status, "problem", problem)
}

// wantsPage tells a browser's navigation from a script's request.
func (v *visit) wantsPage() bool { return strings.Contains(v.r.Header.Get("Accept"), "text/html") }

func (v *visit) declare(err error) *api.Error {
	return v.Pipeline.Declare(v.r.Context(), err, &api.Contract{Name: surface}, "")
}

func (v *visit) redirect(address string) { http.Redirect(v.w, v.r, address, http.StatusSeeOther) }

func (v *visit) sendPage(status int, p page) {
	var main strings.Builder
	if err := v.templates.ExecuteTemplate(&main, p.Template, v.view(p.Data)); err != nil {
		v.send(http.StatusInternalServerError, "problem", v.declare(err))
		return
	}
	frame := struct {
		page
		Main template.HTML
		Held int64
	}{page: p, Main: template.HTML(main.String())}
	if usage := readIfAllowed(v, api.SessionsUsage, api.SessionsUsageInput{Hours: 1}); usage != nil {
		frame.Held = usage.Counts[api.SessionHeld]
	}
	v.send(status, "layout", v.view(frame))
}

func (v *visit) send(status int, name string, data any) {
	html, err := v.render(name, data)
	if err != nil {
		problem := v.declare(err)
		http.Error(v.w, problem.Title+" Request "+problem.RequestID, problem.Status)
		return
	}
	_ = v.write(status, htmlType, html) // Nobody is left to tell.
}

// write sends the status, unless it is zero, and more of the body.
func (v *visit) write(status int, contentType, body string) error {
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // Fails only if the write will.
	v.w.Header().Set("Content-Type", contentType)
	if status != 0 {
		v.w.WriteHeader(status)
	}
	_, err := io.WriteString(v.w, body)
	return err
}

func (c *console) render(name string, data any) (string, error) {
	var html strings.Builder
	err := c.templates.ExecuteTemplate(&html, name, data)
	return reveal(html.String()), err
}

// reveal spells out terminal escapes and control, bidirectional and zero-width
// characters as JSON would. It runs on finished HTML, so no template can forget
// it. The joiners stay: emoji and several scripts need them.
func reveal(html string) string {
	hidden := func(r rune) bool {
		if r < unicode.MaxASCII {
			return r < ' ' && r != '\n' && r != '\r' && r != '\t'
		}
		return (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) && r != '\u200c' && r != '\u200d'
	}
	if !strings.ContainsFunc(html, hidden) {
		return html
	}
	var shown strings.Builder
	for _, r := range html {
		if !hidden(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}
