package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/ruletest"
)

func init() { local("deliveries", newDeliveriesExport) }

func newDeliveriesExport(a *app) *cobra.Command {
	var in api.ExplainInput
	var folder string
	command := &cobra.Command{
		Use: "export ID", Short: "Save a delivery as a test case for a rule",
		Long: "Save a delivery as a test case for a rule: delivery-ID.json and delivery-ID.test.yaml.\n\n" +
			"The case expects what the rule did. If that was wrong, correct the case and then the rule.",
		Example: "  hookcell deliveries export 42 --rule review",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			in.ID = args[0]
			return a.exportDelivery(command.Context(), in, folder)
		},
	}
	command.Flags().StringVar(&in.Rule, "rule", "", "The `id` of the rule whose config and answer the case takes")
	command.Flags().StringVar(&folder, "to", ".", "The `folder` to write to")
	_ = command.MarkFlagRequired("rule")
	return command
}

func (a *app) exportDelivery(ctx context.Context, in api.ExplainInput, folder string) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	explanation, err := api.DeliveriesExplain.Call(ctx, client, in)
	if err != nil {
		return err
	}
	delivery := explanation.Delivery
	if len(explanation.Rules) != 1 {
		return api.ErrInvalid.With("--rule must name a rule")
	}
	payload, err := api.DeliveriesPayload.Call(ctx, client, api.PayloadInput{ID: delivery.ID})
	if err != nil {
		return err
	}
	name := "delivery-" + filepath.Base(delivery.ID)
	file, err := ruletest.Export(delivery, explanation.Rules[0], name+".json")
	if err != nil {
		return err
	}
	cases, err := file.Marshal()
	if err != nil {
		return err
	}
	written := struct {
		Cases   string `json:"cases"`
		Payload string `json:"payload"`
	}{filepath.Join(folder, name+".test.yaml"), filepath.Join(folder, name+".json")}
	if err := createFile(written.Cases, cases); err != nil {
		return err
	}
	if err := createFile(written.Payload, append(payload.Payload, '\n')); err != nil {
		return errors.Join(err, os.Remove(written.Cases))
	}
	if explanation.Rules[0].Rerun.Inexact {
		fmt.Fprintln(a.stderr, `The rule calls a capability, which failed in this run. Give its results under "calls", and correct "expect".`)
	}
	return a.print(written)
}

// createFile never replaces a file, which may have been edited since.
func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}
