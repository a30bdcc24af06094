// Package ruletest reads files of test cases and runs a module against them,
// in the sandbox and under the answer checks of production.
package ruletest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/text"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

// File is a file of test cases.
type File struct {
	Defaults Setup  `yaml:"defaults,omitempty"`
	Cases    []Case `yaml:"cases"`
}

// Case is one delivery and what the rule must make of it.
type Case struct {
	Name  string `yaml:"name"`
	Setup `yaml:",inline"`
	// Set replaces or adds parts of the payload, by pointer.
	Set map[string]yamljson.Value `yaml:"set,omitempty"`
	// Calls answer the rule's capability calls, in order.
	Calls  []dryrun.Fixture `yaml:"calls,omitempty"`
	Expect Expectation      `yaml:"expect"`
}

// Setup is the part of a case that a file may give once for all its cases.
type Setup struct {
	Kind       string `yaml:"kind,omitempty"`
	Source     string `yaml:"source,omitempty"`
	DeliveryID string `yaml:"deliveryId,omitempty"`
	// ReceivedAt is in Unix milliseconds.
	ReceivedAt int64          `yaml:"receivedAt,omitempty"`
	Event      string         `yaml:"event,omitempty"`
	Payload    yamljson.Value `yaml:"payload,omitempty"`
	// PayloadFile is relative to the file of cases.
	PayloadFile string         `yaml:"payloadFile,omitempty"`
	Config      yamljson.Value `yaml:"config,omitempty"`
	// Grants count only when the cases run against a host's config.
	Grants *api.Grants `yaml:"grants,omitempty"`
}

// Standard is what a case has unless it says otherwise.
var Standard = Setup{Kind: "github", Source: "primary-github", DeliveryID: "test", ReceivedAt: 1767225600000}

// Or fills in what s does not give.
func (s Setup) Or(defaults Setup) Setup {
	s.Kind = cmp.Or(s.Kind, defaults.Kind)
	s.Source = cmp.Or(s.Source, defaults.Source)
	s.DeliveryID = cmp.Or(s.DeliveryID, defaults.DeliveryID)
	s.ReceivedAt = cmp.Or(s.ReceivedAt, defaults.ReceivedAt)
	s.Event = cmp.Or(s.Event, defaults.Event)
	s.Grants = cmp.Or(s.Grants, defaults.Grants)
	if s.Payload == nil && s.PayloadFile == "" {
		s.Payload, s.PayloadFile = defaults.Payload, defaults.PayloadFile
	}
	if s.Config == nil {
		s.Config = defaults.Config
	}
	return s
}

// Parse reads a file of cases and fills in their defaults.
func Parse(data []byte) ([]Case, error) {
	var file File
	if err := text.DecodeYAML(data, &file); err != nil {
		return nil, err
	}
	if len(file.Cases) == 0 {
		return nil, errors.New("there are no cases")
	}
	for i := range file.Cases {
		c := &file.Cases[i]
		c.Name = cmp.Or(c.Name, fmt.Sprintf("case %d", i+1))
		c.Setup = c.Or(file.Defaults).Or(Standard)
		if err := c.validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return file.Cases, nil
}

func (c *Case) validate() error {
	switch {
	case c.Event == "":
		return errors.New("event is missing")
	case (c.Payload == nil) == (c.PayloadFile == ""):
		return errors.New("give one of payload and payloadFile")
	case c.Config != nil && c.Config[0] != '{':
		return errors.New("config must be an object")
	}
	for _, call := range c.Calls {
		if call.Name == "" {
			return errors.New("each of calls needs a name")
		}
	}
	return c.Expect.validate()
}

// Marshal returns the file as YAML.
func (f File) Marshal() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f), encoder.Close())
	return out.Bytes(), err
}
