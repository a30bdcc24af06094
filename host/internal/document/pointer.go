package document

import (
	"math"
	"strings"
)

// ValidPointer reports whether pointer has the syntax of RFC 6901.
func ValidPointer(pointer string) bool {
	return pointer == "" || pointer[0] == '/' && validEscapes(pointer)
}

// Keys splits a valid pointer into its unescaped segments.
func Keys(pointer string) []string {
	var keys []string
	for pointer != "" {
		var key string
		key, pointer, _ = nextKey(pointer)
		keys = append(keys, key)
	}
	return keys
}

// Child returns the pointer of a key under parent.
func Child(parent, key string) string { return parent + "/" + keyEscaper.Replace(key) }

var (
	keyEscaper = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper  = strings.NewReplacer("~1", "/", "~0", "~")
)

// nextKey cuts the first segment off a pointer that starts with a slash.
func nextKey(pointer string) (key, rest string, valid bool) {
	end, escaped := 1, false
	for ; end < len(pointer) && pointer[end] != '/'; end++ {
		if pointer[end] == '~' {
			escaped = true
		}
	}
	key, rest = pointer[1:end], pointer[end:]
	if escaped {
		return unescaper.Replace(key), rest, validEscapes(key)
	}
	return key, rest, true
}

func validEscapes(s string) bool {
	for {
		var found bool
		if _, s, found = strings.Cut(s, "~"); !found {
			return true
		}
		if s == "" || s[0] != '0' && s[0] != '1' {
			return false
		}
	}
}

// arrayIndex reads a segment as decimal digits with no leading zero.
func arrayIndex(key string) (int, bool) {
	if key == "" || key[0] == '0' && len(key) > 1 {
		return 0, false
	}
	index := 0
	for _, digit := range []byte(key) {
		if digit-'0' > 9 || index >= math.MaxInt32/10 {
			return 0, false
		}
		index = index*10 + int(digit-'0')
	}
	return index, true
}
