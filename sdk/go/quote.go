package hookcell

// Quote returns text as a JSON string, for a capability's request or for
// fencing untrusted text in a prompt. It escapes what JavaScript's
// JSON.stringify escapes, as every SDK does.
func Quote(text string) string {
	const hex = "0123456789abcdef"
	const shortEscapes = "btn.fr" // of the characters from \b to \r
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c >= '\b' && c <= '\r' && c != '\v':
			quoted = append(quoted, '\\', shortEscapes[c-'\b'])
		case c < ' ':
			quoted = append(quoted, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
