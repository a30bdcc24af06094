//go:build !linux

package store

func replacePwrite() {}

func (p *pacer) paceFileWrites() (stop func()) { return func() {} }
