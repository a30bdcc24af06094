package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host"
	"github.com/hookcell/hookcell/host/api"
)

// A program with its own source of events registers a rule and dispatches to it.
func Example() {
	ctx := context.Background()
	data, err := os.MkdirTemp("", "hookcell")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(data)

	h, err := host.Open(ctx, host.Options{Settings: map[string]string{"data": data}})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	dispose, err := h.Register(host.Rule{
		ID: "triage", Kind: "ci", Events: []string{"build.failed"},
		Run: func(_ context.Context, delivery abi.Delivery) (*abi.SessionRequest, error) {
			var build struct{ Number int }
			if err := json.Unmarshal(delivery.Event.Payload, &build); err != nil {
				return nil, err
			}
			return &abi.SessionRequest{
				WorkspacePath: filepath.Join(data, "workspaces"),
				Title:         fmt.Sprint("Triage build ", build.Number),
				Prompt:        "Find out why the build failed.",
				AgentPreset:   "standard", PermissionPreset: abi.PermissionReadOnly,
			}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer dispose()

	err = h.Dispatch(abi.Delivery{
		Kind: "ci", Source: "builds", DeliveryID: "build-812", ReceivedAt: time.Now().UnixMilli(),
		Event: abi.Event{Name: "build.failed", Payload: []byte(`{"number": 812}`)},
	})
	if err != nil {
		log.Fatal(err)
	}

	// Dispatch does not wait for the rule.
	var sessions api.Page[api.Session]
	for ; len(sessions.Items) == 0; time.Sleep(10 * time.Millisecond) {
		if sessions, err = api.SessionsList.Call(ctx, h.Client(), api.SessionsListInput{}); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(sessions.Items[0].Title, "is", sessions.Items[0].Status)
	// Output: Triage build 812 is queued
}
