package document

import (
	"bytes"
	"encoding/json/jsontext"
)

// Text returns the characters of a valid JSON string. The result is a part of
// raw if that has no escapes, and is otherwise built in *scratch. A lone
// surrogate becomes U+FFFD.
func Text(raw []byte, scratch *[]byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	// The only possible error reports a surrogate that has been replaced.
	*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], raw)
	return *scratch
}

// AppendQuoted appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuoted[T []byte | string](dst []byte, text T) []byte {
	// The only possible error reports bytes that have been replaced.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
