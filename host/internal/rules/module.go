package rules

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// module is a stored module that live versions use, loaded on first need.
type module struct {
	service *Service
	digest  string
	loaded  atomic.Pointer[sandbox.Module]
	// failure is why the last load failed.
	failure atomic.Pointer[error]
	closed  atomic.Bool
	// turn is a lock whose wait can be cancelled.
	turn chan struct{}
}

// module is called while syncing.
func (s *Service) module(digest string) *module {
	if s.modules[digest] == nil {
		s.modules[digest] = &module{service: s, digest: digest, turn: make(chan struct{}, 1)}
	}
	return s.modules[digest]
}

// closeUnusedModules is called while syncing.
func (s *Service) closeUnusedModules() {
	used := map[*module]bool{}
	for _, active := range s.active {
		used[active.module] = true
	}
	for digest, m := range s.modules {
		if !used[m] {
			m.closed.Store(true)
			m.release()
			delete(s.modules, digest)
		}
	}
}

func (m *module) release() {
	if loaded := m.loaded.Swap(nil); loaded != nil {
		loaded.Close()
	}
}

func (m *module) load(ctx context.Context) (*sandbox.Module, error) {
	if loaded := m.loaded.Load(); loaded != nil {
		return loaded, nil
	}
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if loaded := m.loaded.Load(); loaded != nil {
		return loaded, nil
	}

	loaded, err := m.service.Load(ctx, m.digest)
	if err != nil {
		if ctx.Err() == nil && !m.closed.Load() {
			m.failure.Store(&err)
		}
		return nil, err
	}
	m.failure.Store(nil)
	if !m.loaded.CompareAndSwap(nil, loaded) {
		loaded.Close() // an upload has handed over its own
	}
	if m.closed.Load() {
		m.release()
	}
	if loaded = m.loaded.Load(); loaded == nil {
		return nil, sandbox.ErrClosed
	}
	return loaded, nil
}

// admit checks an upload by loading it, and notes its digest and size in v.
// Calling release once the upload is stored or refused hands the compiled module
// to the rule that now uses it, if any.
func (s *Service) admit(ctx context.Context, wasm []byte, v *api.RuleVersion) (release func(), err error) {
	loaded, err := s.Engine.Load(ctx, wasm)
	if bad, ok := errors.AsType[*sandbox.ModuleError](err); ok {
		return nil, api.ErrBadModule.With("%v", bad)
	} else if err != nil {
		return nil, err
	}
	v.Digest, v.Size = loaded.Digest(), len(wasm)
	return func() {
		s.syncing.Lock()
		defer s.syncing.Unlock()
		if m := s.modules[loaded.Digest()]; m == nil || !m.loaded.CompareAndSwap(nil, loaded) {
			loaded.Close()
		}
	}, nil
}
