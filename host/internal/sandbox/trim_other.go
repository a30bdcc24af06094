//go:build !linux

package sandbox

import "errors"

// mapFromFile does nothing, since macOS runs code from a file only if that is signed.
func mapFromFile([]byte, string) error { return errors.ErrUnsupported }
