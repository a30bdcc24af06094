//go:build !linux

package store

func (p *pacer) paceFileWrites() (stop func()) { return func() {} }
