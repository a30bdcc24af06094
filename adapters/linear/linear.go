// Package linear verifies webhooks from Linear.
package linear

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/hookcell/hookcell/adapters"
)

// timestampField holds Unix milliseconds. Unlike the Linear-Timestamp header,
// it is signed.
const timestampField = "webhookTimestamp"

type adapter struct {
	*adapters.Spec
	tolerance time.Duration
}

// New returns the adapter. A tolerance of zero means the minute Linear advises.
func New(tolerance time.Duration) adapters.Adapter {
	return adapter{
		tolerance: cmp.Or(tolerance, time.Minute),
		Spec: &adapters.Spec{
			Name:       "Linear",
			Status:     http.StatusOK,
			Scheme:     adapters.HMAC{Header: adapters.Header{"Linear-Signature"}}.Scheme(),
			DeliveryID: adapters.Field{Header: adapters.Header{"Linear-Delivery"}},
			Event:      adapters.Field{Pointers: []string{"/type"}},
		},
	}
}

func (a adapter) Verify(r adapters.Request) (adapters.Verified, error) {
	verified, err := a.Spec.Verify(r)
	if err != nil {
		return adapters.Verified{}, err
	}
	timestamp, err := a.Lookup(verified.Payload, "/"+timestampField)
	if err = cmp.Or(err, adapters.CheckTimestamp(timestamp, time.Millisecond, r.Now, a.tolerance)); err != nil {
		return adapters.Verified{}, err
	}
	return verified, nil
}

// Sign stamps the payload, which would otherwise be stale within a minute.
func (a adapter) Sign(m adapters.Message) (_ http.Header, _ []byte, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(m.Payload, &fields) != nil || fields == nil {
		return nil, nil, errors.New("a Linear payload must be a JSON object")
	}
	fields[timestampField] = strconv.AppendInt(nil, m.Now.UnixMilli(), 10)
	if m.Payload, err = json.Marshal(fields); err != nil {
		return nil, nil, err
	}
	return a.Spec.Sign(m)
}
