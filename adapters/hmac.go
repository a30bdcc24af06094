package adapters

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// DefaultTolerance is how far a signed timestamp may be from now, either way.
const DefaultTolerance = 5 * time.Minute

// HMAC is the [Scheme] of providers that sign the body with HMAC-SHA256.
type HMAC struct {
	Header Header
	// Prefix comes before each signature, such as "sha256=".
	Prefix string
	// Separator is set if the header is a list. Any one match passes.
	Separator string
	// Base64 selects standard base64 instead of lower-case hex.
	Base64 bool
	// Key derives the key from a secret. By default they are the same.
	Key func(secret []byte) ([]byte, error)

	// Preamble is signed ahead of the body, with "{id}" and "{timestamp}" filled in.
	Preamble string
	ID       Header
	// Timestamp holds Unix seconds, unless TimestampPrefix marks an entry of
	// the signature list that does.
	Timestamp       Header
	TimestampPrefix string
	// Tolerance defaults to [DefaultTolerance].
	Tolerance time.Duration

	required []Header
}

// Scheme returns the description, ready for use.
func (h HMAC) Scheme() Scheme {
	h.required = []Header{h.Header, h.ID, h.Timestamp}
	return signer{&h}
}

type signer struct{ *HMAC }

func (s signer) Required() []Header { return s.required }

func (s signer) Check(r Request) error {
	list := s.Header.Value(r.Header)
	timestamp := s.Timestamp.Value(r.Header)
	if s.TimestampPrefix != "" {
		s.find(list, s.TimestampPrefix, func(entry string) bool { timestamp = entry; return true })
	}
	preamble := s.preamble(r.Header, timestamp)

	// Secrets that cannot be keys are the operator's fault, not the sender's.
	var refusal error
	for _, secret := range r.Secrets {
		if len(secret) == 0 {
			continue
		}
		want, err := s.signature(secret, preamble, r.Body)
		if err != nil {
			refusal = cmp.Or[error](refusal, &Error{http.StatusServiceUnavailable, err.Error()})
			continue
		}
		if s.find(list, s.Prefix, func(entry string) bool { return hmac.Equal([]byte(entry), want) }) {
			return s.checkAge(timestamp, r.Now)
		}
		refusal = errSignature
	}
	return cmp.Or[error](refusal, errSignature)
}

func (s signer) Sign(header http.Header, m Message) error {
	timestamp := strconv.FormatInt(m.Now.Unix(), 10)
	s.Timestamp.set(header, timestamp)
	signature, err := s.signature(m.Secret, s.preamble(header, timestamp), m.Payload)
	if err != nil {
		return err
	}
	list := s.Prefix + string(signature)
	if s.TimestampPrefix != "" {
		list = s.TimestampPrefix + timestamp + s.Separator + list
	}
	s.Header.set(header, list)
	return nil
}

// find reports whether match accepts an entry that has the prefix.
func (s signer) find(list, prefix string, match func(entry string) bool) bool {
	for more := true; more; {
		entry := list
		if more = s.Separator != ""; more {
			entry, list, more = strings.Cut(list, s.Separator)
		}
		if entry, ok := strings.CutPrefix(strings.TrimSpace(entry), prefix); ok && match(entry) {
			return true
		}
	}
	return false
}

func (s signer) preamble(header http.Header, timestamp string) string {
	if s.Preamble == "" {
		return ""
	}
	return strings.NewReplacer("{id}", s.ID.Value(header), "{timestamp}", timestamp).Replace(s.Preamble)
}

func (s signer) signature(key []byte, preamble string, body []byte) (_ []byte, err error) {
	if s.Key != nil {
		if key, err = s.Key(key); err != nil {
			return nil, err
		}
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(preamble))
	mac.Write(body)
	if s.Base64 {
		return base64.StdEncoding.AppendEncode(nil, mac.Sum(nil)), nil
	}
	return hex.AppendEncode(nil, mac.Sum(nil)), nil
}

func (s signer) checkAge(timestamp string, now time.Time) error {
	if len(s.Timestamp) == 0 && s.TimestampPrefix == "" {
		return nil
	}
	return CheckTimestamp(timestamp, time.Second, now, cmp.Or(s.Tolerance, DefaultTolerance))
}

// CheckTimestamp refuses a Unix timestamp, counted in the given unit, that is
// further from now than the tolerance.
func CheckTimestamp(timestamp string, unit time.Duration, now time.Time, tolerance time.Duration) error {
	sent, err := strconv.ParseInt(timestamp, 10, 64)
	earliest, latest := now.Add(-tolerance).UnixNano()/int64(unit), now.Add(tolerance).UnixNano()/int64(unit)
	if err != nil || sent < earliest || sent > latest {
		return errTimestamp
	}
	return nil
}
