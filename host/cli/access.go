package cli

import (
	"fmt"
	"io"

	"github.com/hookcell/hookcell/host/api"
)

func init() {
	render(api.TokensCreate.Contract, func(w io.Writer, issued api.IssuedToken) error {
		if err := writeFields(w, issued.Token); err != nil {
			return err
		}
		_, err := fmt.Fprintf(w, "\nThis is the only time the secret is shown:\n  %s\n", issued.Secret)
		return err
	})
	render(api.EntrypointsPublish.Contract, func(w io.Writer, published api.Entrypoint) error {
		if err := writeFields(w, published); err != nil {
			return err
		}
		_, err := fmt.Fprintf(w, "\nGive each caller a token of its own:\n  hookcell tokens create NAME --scope %s\n", api.InvokeScope(published.Key))
		return err
	})
}
