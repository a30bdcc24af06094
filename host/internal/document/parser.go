package document

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
)

// parser checks the syntax of a text and fills a dense index in the same pass.
// Its methods take the offset of a token and return the offset after it. A
// failure at offset i is returned as ^i, which is negative.
type parser struct {
	data  []byte
	index *denseIndex
	// indexing turns false once the text has proved unfit for a dense index.
	indexing bool
	depth    int
	tooDeep  bool
	overflow bool
}

func (p *parser) parse() (node, error) {
	start := skipSpace(p.data, 0)
	i, children := p.value(start)
	root := node{span: newSpan(start, i), children: children}
	if i >= 0 {
		if i = skipSpace(p.data, i); i < len(p.data) {
			i = ^i
		}
	}
	switch {
	case p.tooDeep:
		return root, ErrTooDeep
	case i < 0 && ^i >= len(p.data):
		return root, fmt.Errorf("%w: it ends too soon", ErrSyntax)
	case i < 0:
		return root, fmt.Errorf("%w at byte %d", ErrSyntax, ^i)
	case p.overflow:
		return root, ErrNotLossless
	}
	return root, nil
}

// value also returns the range of the index's nodes that holds a container's children.
func (p *parser) value(i int) (end int, children span) {
	data := p.data
	switch byteAt(data, i) {
	case '"':
		end = scanString(data, i+1)
	case '{':
		return p.object(i)
	case '[':
		return p.array(i)
	case 't':
		end = scanWord(data, i, "true")
	case 'f':
		end = scanWord(data, i, "false")
	case 'n':
		end = scanWord(data, i, "null")
	default:
		end = p.number(i)
	}
	return end, span{}
}

func (p *parser) object(i int) (end int, children span) {
	if p.depth++; p.depth > MaxDepth {
		p.tooDeep = true
		return ^i, span{}
	}
	data, base := p.data, len(p.index.open)
	i = skipSpace(data, i+1)
	for more := byteAt(data, i) != '}'; more; {
		if byteAt(data, i) != '"' {
			return ^i, span{}
		}
		key := i + 1
		if i = skipPlain(data, key); byteAt(data, i) == '"' {
			i++
		} else {
			// The dense index compares keys as they are written.
			p.indexing = false
			if i = scanString(data, i); i < 0 {
				return i, span{}
			}
		}
		tag := keyTag(i-1-key, data[key])
		if i = skipSpace(data, i); byteAt(data, i) != ':' {
			return ^i, span{}
		}
		start := skipSpace(data, i+1)
		if i, children = p.value(start); i < 0 {
			return i, span{}
		}
		p.indexing = p.indexing && p.index.add(newSpan(start, i), children, uint32(key), tag)
		if i = skipSpace(data, i); byteAt(data, i) == ',' {
			i = skipSpace(data, i+1)
		} else {
			more = false
		}
	}
	if byteAt(data, i) != '}' {
		return ^i, span{}
	}
	if len(p.index.open)-base > maxDenseKeys {
		p.indexing = false
	}
	return i + 1, p.close(base)
}

func (p *parser) array(i int) (end int, children span) {
	if p.depth++; p.depth > MaxDepth {
		p.tooDeep = true
		return ^i, span{}
	}
	data, base := p.data, len(p.index.open)
	i = skipSpace(data, i+1)
	for more := byteAt(data, i) != ']'; more; {
		start := i
		if i, children = p.value(start); i < 0 {
			return i, span{}
		}
		p.indexing = p.indexing && p.index.add(newSpan(start, i), children, 0, 0)
		if i = skipSpace(data, i); byteAt(data, i) == ',' {
			i = skipSpace(data, i+1)
		} else {
			more = false
		}
	}
	if byteAt(data, i) != ']' {
		return ^i, span{}
	}
	return i + 1, p.close(base)
}

func (p *parser) close(base int) (children span) {
	if p.depth--; !p.indexing {
		return span{}
	}
	return p.index.close(base)
}

func (p *parser) number(start int) int {
	data, i := p.data, start
	if byteAt(data, i) == '-' {
		i++
	}
	if byteAt(data, i) == '0' {
		i++
	} else if i = scanDigits(data, i); i < 0 {
		return i
	}
	// The number is below 10 to the power of magnitude.
	magnitude := i - start
	if byteAt(data, i) == '.' {
		if i = scanDigits(data, i+1); i < 0 {
			return i
		}
	}
	if byteAt(data, i)|0x20 == 'e' {
		i++
		sign := 1
		switch byteAt(data, i) {
		case '-':
			sign = -1
			i++
		case '+':
			i++
		}
		digits := i
		if i = scanDigits(data, i); i < 0 {
			return i
		}
		exponent := 0
		for _, digit := range data[digits:i] {
			exponent = min(exponent*10+int(digit-'0'), 1<<27)
		}
		magnitude += sign * exponent
	}
	const safeMagnitude = 308
	if magnitude > safeMagnitude && !p.overflow {
		_, err := strconv.ParseFloat(string(data[start:i]), 64)
		p.overflow = err != nil
	}
	return i
}

// byteAt returns 0, which no token holds, past the end.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func skipSpace(data []byte, i int) int {
	const spaces = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	for uint(i) < uint(len(data)) && data[i] <= ' ' && uint64(spaces)>>data[i]&1 != 0 {
		i++
	}
	return i
}

func scanDigits(data []byte, start int) int {
	i := start
	for byteAt(data, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return ^i
	}
	return i
}

func scanWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return ^i
}

// scanString starts anywhere between the characters of a string.
func scanString(data []byte, i int) int {
	for {
		i = skipPlain(data, i)
		if byteAt(data, i) == '"' {
			return i + 1
		}
		if byteAt(data, i) != '\\' {
			return ^i
		}
		switch byteAt(data, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			i += 2
			for end := i + 4; i < end; i++ {
				if c := byteAt(data, i); c-'0' > 9 && (c|0x20)-'a' > 'f'-'a' {
					return ^i
				}
			}
		default:
			return ^(i + 1)
		}
	}
}

// skipPlain finds the next quote, backslash or control character, looking at
// eight bytes at a time.
func skipPlain(data []byte, i int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i : i+8])
		// Flipping bit 1 moves the quote to 0x20, next to the control
		// characters, so that one subtraction borrows for them all.
		quoteOrControl := (word ^ ones*0x02) - ones*0x21
		backslash := (word ^ ones*'\\') - ones
		if found := (quoteOrControl | backslash) &^ word & highBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] >= ' ' {
		i++
	}
	return i
}
