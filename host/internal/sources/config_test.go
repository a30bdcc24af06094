package sources

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/internal/units"
)

func TestEveryKindVerifiesWhatItSignsAndNothingUnsigned(t *testing.T) {
	secret := []byte("whsec_c2VjcmV0")
	payload := []byte(`{"type": "made", "webhookEvent": "made", "status": "made", "event": {"event_type": "made"}}`)
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			adapter, err := Config{Kind: kind}.Adapter()
			require.NoError(t, err)
			header, body, err := adapter.Sign(adapters.Message{Event: "made", Payload: payload, Secret: secret, Now: time.Now()})
			require.NoError(t, err)
			require.NoError(t, adapter.CheckContentType(header.Get("Content-Type")))

			request := adapters.Request{Header: header, Body: body, Secrets: [][]byte{secret}, Now: time.Now()}
			verified, err := adapter.Verify(request)
			require.NoError(t, err)
			assert.Equal(t, "made", verified.Event)
			assert.Equal(t, kind == "slack" || kind == "linear" || kind == "jira", adapter.SuccessStatus() == 200)

			request.Secrets = nil
			_, err = adapter.Verify(request)
			assert.EqualError(t, err, adapter.Provider()+" webhook secret is unavailable")
			_, err = adapter.Verify(adapters.Request{Body: body, Secrets: [][]byte{secret}})
			assert.Error(t, err)
		})
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	valid := Config{Source: "ci", Kind: "generic", Path: "/ci/:literal", SecretEnv: "CI_SECRET"}
	require.NoError(t, Validate([]Config{valid}))
	for _, c := range []struct {
		want  string
		spoil func(*Config)
	}{
		{"source must be a non-empty trimmed string", func(c *Config) { c.Source = " b" }},
		{"path must be an absolute non-root pathname", func(c *Config) { c.Path = "/" }},
		{"path must be an absolute non-root pathname", func(c *Config) { c.Path = "/b?c" }},
		{"set one of secretEnv and secretFile", func(c *Config) { c.SecretEnv = "" }},
		{"set one of secretEnv and secretFile", func(c *Config) { c.SecretFile = "secret" }},
		{"maxBodyBytes must be from 1", func(c *Config) { c.MaxBodyBytes = new(units.Bytes(0)) }},
		{"kind must be one of alertmanager, ", func(c *Config) { c.Kind = "GitHub" }},
		{"scheme must be hmac or bearer", func(c *Config) { c.Scheme = "none" }},
		{"scheme does not apply to kind github", func(c *Config) { c.Kind, c.Scheme = "github", "bearer" }},
		{"tolerance needs timestampHeader", func(c *Config) { c.Tolerance = time.Minute }},
		{"event must be a header name or a JSON pointer", func(c *Config) { c.Event = "/a~" }},
		{`source "ci" is used twice`, func(c *Config) { c.Source = "ci" }},
		{`path "/ci/:literal" is used twice`, func(c *Config) { c.Path = valid.Path }},
	} {
		second := Config{Source: "b", Kind: "generic", Path: "/b", SecretEnv: "B"}
		c.spoil(&second)
		assert.ErrorContains(t, Validate([]Config{valid, second}), "sources[1]: "+c.want)
	}
}
