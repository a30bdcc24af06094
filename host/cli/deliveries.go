package cli

import (
	"io"

	"github.com/hookcell/hookcell/host/api"
)

func init() {
	// Bare JSON, so that it can go to a file and from there to send.
	render(api.DeliveriesPayload.Contract, func(w io.Writer, out api.Payload) error { return writeJSON(w, out.Payload) })
}
