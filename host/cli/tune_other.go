//go:build !linux

package cli

import "errors"

func slowMonitor() error { return errors.ErrUnsupported }
