package checkout

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/remote"
)

// retryDelays add up to a minute, during which the session keeps its slot.
var retryDelays = []time.Duration{time.Second, 4 * time.Second, 15 * time.Second, 40 * time.Second}

// passingFailure matches what git says when the network or the server is at
// fault. Its exit status is the same for every failure.
var passingFailure = regexp.MustCompile(`returned error: (408|429|5\d\d)|Could not resolve|Failed to connect|Connection reset|` +
	`timed out|too slow|Empty reply|non-properly terminated|RPC failed; curl|early EOF|unexpected disconnect`)

// updatePatiently is [mirror.update] that outlasts a short outage of the forge.
func (m *mirror) updatePatiently(ctx context.Context, request abi.Checkout) (origin, error) {
	for delays := retryDelays; ; delays = delays[1:] {
		o, err := m.update(ctx, request)
		if err == nil || len(delays) == 0 || !remote.Temporary(err) && !passingFailure.MatchString(err.Error()) {
			return o, err
		}
		select {
		case <-time.After(delays[0]):
		case <-ctx.Done():
			return o, errors.Join(err, ctx.Err())
		}
	}
}
