package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"time"
	"uuid"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/node"
	"github.com/hookcell/hookcell/host/internal/sources"
	"github.com/hookcell/hookcell/host/internal/text"
)

const sendTimeout = time.Minute

func init() { local("", newSend) }

// sent is the output of send.
type sent struct {
	Status     int    `json:"status"`
	Source     string `json:"source"`
	DeliveryID string `json:"deliveryId"`
}

func newSend(a *app) *cobra.Command {
	var sourceName, url string
	var message adapters.Message
	command := &cobra.Command{
		Use: "send FILE", Short: "Sign a payload and post it as its provider would", Args: cobra.ExactArgs(1),
		Long:    "Sign a payload with a source's secret and post it as its provider would. FILE may be - for stdin.",
		Example: "hookcell send pull_request.json --event pull_request",
	}
	flags := command.Flags()
	flags.StringVar(&message.Event, "event", "", "The event's `name`, for providers that send it in a header")
	flags.StringVar(&message.DeliveryID, "delivery-id", "", "The provider's `id`; repeat one to imitate a retry (default a new UUID)")
	flags.StringVar(&sourceName, "source", "", "The source's `name` (default the first)")
	flags.StringVar(&url, "url", "", "The source's full `URL`, if the host is not on this machine")
	command.RunE = func(command *cobra.Command, args []string) error {
		c, err := a.loadConfig(nil)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(c.Sources, func(s sources.Config) bool { return sourceName == "" || s.Source == sourceName })
		if i < 0 {
			return api.ErrInvalid.With("the config has no source %q", sourceName).Suggest("Name the host's config with --config.")
		}
		source := c.Sources[i]
		if message.Payload, err = a.readText(args[0], source.BodyLimit()); err != nil {
			return err
		}
		if url == "" {
			if url, err = localIngress(c); err != nil {
				return err
			}
			url += source.Path
		}
		result, err := post(command.Context(), source, url, message)
		if err != nil {
			return err
		}
		return a.print(result)
	}
	return command
}

func localIngress(c config.Config) (string, error) {
	running, err := readLine(filepath.Join(c.Data, node.IngressURLFile))
	return cmp.Or(running, node.LocalURL(c.Ingress.Listen)), err
}

func post(ctx context.Context, source sources.Config, url string, message adapters.Message) (sent, error) {
	message.DeliveryID, message.Now = cmp.Or(message.DeliveryID, uuid.New().String()), time.Now()
	if message.Secret = []byte(source.Secret().First()); len(message.Secret) == 0 {
		return sent{}, api.ErrInvalid.With("source %s has no secret in %s", source.Source, cmp.Or(source.SecretFile, "$"+source.SecretEnv)).
			Suggest("Run this where the host runs, with the same --config and --data.")
	}
	adapter, err := source.Adapter()
	if err != nil {
		return sent{}, err
	}
	header, body, err := adapter.Sign(message)
	if err != nil {
		return sent{}, err
	}
	// Some providers carry the id in the payload, so ask which one the host will see.
	verified, err := adapter.Verify(adapters.Request{Header: header, Body: body, Secrets: [][]byte{message.Secret}, Now: message.Now})
	if err != nil {
		return sent{}, api.ErrInvalid.With("the host would refuse this: %v", err).Suggest("Check the payload, and give --event.")
	}

	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return sent{}, err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return sent{}, api.ErrUnavailable.With("%v", err).Suggest("Start the host with hookcell serve.")
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return sent{}, fmt.Errorf("%s answered %d: %s", url, response.StatusCode, text.Line(string(reason), 200))
	}
	return sent{Status: response.StatusCode, Source: source.Source, DeliveryID: verified.DeliveryID}, nil
}
