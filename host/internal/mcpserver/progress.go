package mcpserver

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

const maxMessageBytes = 4 << 10

// progress returns what turns a stream's values into notifications, or nil if
// the client asked for none. Values that do not measure the work are counted.
func progress(ctx context.Context, op *api.Contract, call *mcp.CallToolRequest) func(json.RawMessage) error {
	token := call.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	reported := int64(-1)
	return func(encoded json.RawMessage) error {
		done, total, message := max(reported, 0)+1, int64(0), text.Cut(string(encoded), maxMessageBytes)
		if value, measures := reflect.New(op.Output).Interface().(api.Progress); measures {
			if err := api.Unmarshal(encoded, value); err != nil {
				return err
			}
			done, total = value.Progress()
			message = ""
		}
		if done <= reported { // The protocol wants each figure above the last.
			return nil
		}
		reported = done
		return call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: float64(done), Total: float64(total), Message: message,
		})
	}
}
