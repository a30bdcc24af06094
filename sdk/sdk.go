// Package sdk carries the SDKs' sources, so that "hookcell rules new" can write
// a project that builds without downloading hookcell.
package sdk

import "embed"

// Sources holds one folder for each SDK, with its examples.
//
//go:embed go/*.go go/examples rust/src rust/examples c js/*.ts js/*.mjs js/*.wat js/examples
var Sources embed.FS
