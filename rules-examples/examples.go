// Package examples carries the stock review rule, which is where a new Go rule
// starts from.
package examples

import "embed"

// Review holds the folder "review": the rule, its tests and a sample payload.
//
//go:embed review/*.go review/*.json review/*.yaml
var Review embed.FS
