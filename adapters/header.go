package adapters

import (
	"net/http"
	"strings"
)

// Header names a request header, followed by any other names it goes by.
// Names in Go's canonical form are looked up without allocating.
type Header []string

// Value is empty unless the header was sent exactly once.
func (h Header) Value(header http.Header) string {
	for _, name := range h {
		switch values := header.Values(name); len(values) {
		case 0:
		case 1:
			return strings.TrimSpace(values[0])
		default:
			return ""
		}
	}
	return ""
}

func (h Header) set(header http.Header, value string) {
	if len(h) > 0 && value != "" {
		header.Set(h[0], value)
	}
}

func (h Header) missing(status int) error {
	return &Error{status, "missing " + strings.ToLower(h[0]) + " header"}
}

func requireHeaders(header http.Header, required []Header) error {
	for _, h := range required {
		if len(h) > 0 && h.Value(header) == "" {
			return h.missing(http.StatusBadRequest)
		}
	}
	return nil
}

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// IsForm reports whether a request's body is a URL-encoded form.
func IsForm(header http.Header) bool { return isMediaType(header.Get("Content-Type"), formType) }

// isMediaType allows no parameter but a UTF-8 charset.
func isMediaType(contentType, want string) bool {
	mediaType, parameter, hasParameter := strings.Cut(contentType, ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), want) {
		return false
	}
	parameter = strings.TrimSpace(parameter)
	return !hasParameter || strings.EqualFold(parameter, "charset=utf-8") || strings.EqualFold(parameter, `charset="utf-8"`)
}
