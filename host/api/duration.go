package api

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a length of time that travels as text, such as "90s", "1h30m" or "7d".
type Duration time.Duration

func (d Duration) String() string {
	if length := time.Duration(d); length > 0 && length%day == 0 {
		return strconv.FormatInt(int64(length/day), 10) + "d"
	}
	return time.Duration(d).String()
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It refuses a negative length.
func (d *Duration) UnmarshalText(text []byte) error {
	length, err := time.ParseDuration(string(text))
	if count, inDays := strings.CutSuffix(string(text), "d"); inDays {
		if days, bad := strconv.ParseUint(count, 10, 64); bad == nil && days <= uint64(math.MaxInt64/day) {
			length, err = time.Duration(days)*day, nil
		}
	}
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not a duration such as 90s, 1h30m or 7d", text)
	}
	*d = Duration(length)
	return nil
}
