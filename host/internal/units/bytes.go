// Package units holds the quantities that operators write in the config.
package units

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// Bytes is a size, written as a plain number or with a unit, as in "256MiB".
type Bytes int64

// Binary sizes.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
)

// UnmarshalText parses a size.
func (b *Bytes) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 256MiB", text)
	}
	*b = Bytes(n)
	return nil
}

// String rounds the size for people, as in "256 MiB".
func (b Bytes) String() string {
	if b < 0 {
		return "-" + humanize.IBytes(uint64(-b))
	}
	return humanize.IBytes(uint64(b))
}
