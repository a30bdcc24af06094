//go:build !linux

package store

import "time"

func nap(d time.Duration) { time.Sleep(d) }

func replacePwrite() {}

func (p *pacer) paceFileWrites() (stop func()) { return func() {} }
