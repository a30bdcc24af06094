package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/coder/acp-go-sdk"
)

const (
	// cancelGrace lets a cancelled agent report its usage and save its state.
	cancelGrace = time.Second
	// exitGrace lets an agent leave by itself once its stdin is closed.
	exitGrace = 500 * time.Millisecond
)

// startTimeout bounds the time until an agent has opened its session.
var startTimeout = 2 * time.Minute

// conversation is one run of an Agent Client Protocol agent.
type conversation struct {
	*launch
	peer       *peer
	transcript transcript
	agent      acp.InitializeResponse
	session    acp.SessionId
}

// bookmark is the content of [Result.Resume].
type bookmark struct {
	Session acp.SessionId `json:"session"`
	CostUSD float64       `json:"costUsd,omitempty"`
}

// converse starts the agent, opens a session, takes one turn and stops the agent.
func converse(ctx context.Context, l *launch, turn func(*conversation, context.Context) (Result, error)) (Result, error) {
	stdin, toAgent, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer toAgent.Close()
	fromAgent, stdout, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return Result{}, err
	}
	defer fromAgent.Close()

	alive, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, stop) })()
	exited := make(chan error, 1)
	go func() {
		release := func() { stdin.Close(); stdout.Close() }
		defer release()
		l.command.Stdin, l.command.Stdout, l.command.Started = stdin, stdout, release
		exited <- l.command.Run(alive)
	}()

	c := &conversation{launch: l, transcript: transcript{log: l.log, warning: l.settings.warning}}
	c.peer = newPeer(fromAgent, toAgent, c.serve)
	hung := time.AfterFunc(startTimeout, func() {
		l.log.abort(fmt.Errorf("the agent did not open a session within %s", startTimeout))
	})
	err = c.open()
	hung.Stop()
	var result Result
	if err == nil {
		result, err = turn(c, ctx)
	}

	toAgent.Close()
	defer time.AfterFunc(exitGrace, stop).Stop()
	if exit := <-exited; errors.Is(err, errGone) && exit != nil {
		err = fmt.Errorf("%w: %w", err, exit)
	}
	return result, err
}

func (c *conversation) open() error {
	err := c.peer.call(acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: "hookcell", Version: "1"},
	}, &c.agent)
	if err != nil {
		return err
	}
	if c.agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("the agent speaks protocol version %d, not %d", c.agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	options, err := c.openSession()
	if refused, ok := errors.AsType[refusal](err); ok && refused.Code == acp.NewAuthRequired(nil).Code && c.settings.login != "" {
		err = c.peer.call(acp.AgentMethodAuthenticate, acp.AuthenticateRequest{MethodId: c.settings.login}, new(any))
		if err == nil {
			options, err = c.openSession()
		}
	}
	if err != nil {
		return err
	}
	if c.settings.mode != "" {
		if _, err := c.setOption(options, acp.SessionConfigOptionCategoryMode, c.settings.mode); err != nil {
			c.log.notice("mode %s is not applied: %v", c.settings.mode, err)
		}
	}
	return c.selectModel(options)
}

func (c *conversation) openSession() ([]acp.SessionConfigOption, error) {
	if c.Resume == "" {
		var opened acp.NewSessionResponse
		err := c.peer.call(acp.AgentMethodSessionNew, acp.NewSessionRequest{
			Cwd: c.Workspace, McpServers: []acp.McpServer{}, Meta: c.settings.meta,
		}, &opened)
		if err == nil && opened.SessionId == "" {
			err = brokenProtocol("it opened a session without an id")
		}
		c.session = opened.SessionId
		return opened.ConfigOptions, err
	}
	if !c.agent.AgentCapabilities.LoadSession {
		return nil, errors.New("the agent cannot load an earlier session")
	}
	var earlier bookmark
	if err := json.Unmarshal([]byte(c.Resume), &earlier); err != nil {
		return nil, fmt.Errorf("read the session to resume: %w", err)
	}
	c.session = earlier.Session
	c.transcript.meter = meter{earlierUSD: earlier.CostUSD, sessionUSD: earlier.CostUSD}
	var loaded acp.LoadSessionResponse
	err := c.peer.call(acp.AgentMethodSessionLoad, acp.LoadSessionRequest{
		SessionId: c.session, Cwd: c.Workspace, McpServers: []acp.McpServer{}, Meta: c.settings.meta,
	}, &loaded)
	return loaded.ConfigOptions, err
}

func (c *conversation) describe(context.Context) (Result, error) {
	name := "the agent"
	if info := c.agent.AgentInfo; info != nil {
		name = info.Name + " " + info.Version
	}
	return Result{Text: name + " opened a session"}, nil
}

func (c *conversation) prompt(ctx context.Context) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	defer context.AfterFunc(ctx, func() {
		c.peer.send(frame{Method: acp.AgentMethodSessionCancel, Params: encode(acp.CancelNotification{SessionId: c.session})})
	})()
	c.transcript.live = true
	var response acp.PromptResponse
	err := c.peer.call(acp.AgentMethodSessionPrompt, acp.PromptRequest{
		SessionId: c.session, Prompt: []acp.ContentBlock{acp.TextBlock(c.Prompt)},
	}, &response)

	result := c.transcript.finish(response)
	if c.agent.AgentCapabilities.LoadSession {
		id := acp.SessionId(c.log.clean(string(c.session), maxErrorBytes))
		result.Resume = string(encode(bookmark{Session: id, CostUSD: c.transcript.meter.sessionUSD}))
	}
	if err == nil && response.StopReason != acp.StopReasonEndTurn {
		err = fmt.Errorf("the agent did not finish its work: stop reason %q", response.StopReason)
	}
	return result, err
}

// serve refuses file and terminal requests: the host is not confined, and
// would carry them out with its own rights.
func (c *conversation) serve(method string, params json.RawMessage) (any, error) {
	switch method {
	case acp.ClientMethodSessionUpdate:
		return nil, c.transcript.update(params)
	case acp.ClientMethodSessionRequestPermission:
		var request acp.RequestPermissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, brokenProtocol("its permission request: %w", err)
		}
		return c.decide(request), nil
	}
	return nil, nil
}
