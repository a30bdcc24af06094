package document

// cursor reads forward through the text of a sparse index.
type cursor struct {
	index  *sparseIndex
	offset int
	// heavy holds the heavy values that start at offset or later.
	heavy []span
}

func (c *cursor) atHeavy() bool { return len(c.heavy) > 0 && int(c.heavy[0].start) == c.offset }

// skipValue moves past the value or key at the cursor.
func (c *cursor) skipValue() {
	data := c.index.data
	for depth := 0; ; {
		switch b := data[c.offset]; {
		case c.atHeavy():
			*c = c.index.cursorAt(int(c.heavy[0].end))
		case b == '"':
			c.offset = scanString(data, c.offset+1)
		case b == '{' || b == '[':
			depth++
			c.offset++
		case b == '}' || b == ']':
			depth--
			c.offset++
		case depth == 0:
			c.offset = skipScalar(data, c.offset)
		default:
			c.offset++
		}
		if depth == 0 {
			return
		}
	}
}

// enter moves from a container to its first child, if it has one.
func (c *cursor) enter() bool {
	data := c.index.data
	if c.atHeavy() {
		c.heavy = c.heavy[1:]
	}
	c.offset = skipSpace(data, c.offset+1)
	return data[c.offset] != ']' && data[c.offset] != '}'
}

// next moves from a key to its value, or from a value to its next sibling, if
// it has one.
func (c *cursor) next() bool {
	data := c.index.data
	c.skipValue()
	separator := skipSpace(data, c.offset)
	c.offset = skipSpace(data, separator+1)
	return data[separator] == ',' || data[separator] == ':'
}

// nextKey moves from a key past its value to the next key, if there is one.
func (c *cursor) nextKey() bool {
	c.next()
	return c.next()
}

func skipScalar(data []byte, i int) int {
	for i < len(data) && data[i] > ' ' && data[i] != ',' && data[i] != ']' && data[i] != '}' {
		i++
	}
	return i
}
