package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/sandbox/linear"
	"github.com/hookcell/hookcell/host/internal/units"
)

// Options configure an [Engine]. The zero value works.
type Options struct {
	// CacheDir keeps compiled modules across restarts. If it is empty, they go
	// to a temporary folder that [Engine.Close] removes.
	CacheDir string
	// Limits default to [DefaultLimits] as a whole.
	Limits Limits
	Logger hclog.Logger
}

// Engine loads modules, and shares processor and memory among their calls.
type Engine struct {
	limits    Limits
	logger    hclog.Logger
	cache     *codeCache
	temporary bool
	memory    *memoryBudget
	// slowLane has a place for each long call that may run, and compilers one
	// for each compilation.
	slowLane, compilers chan struct{}

	// closing ends when the engine closes; work counts what must finish first.
	closing context.Context
	close   context.CancelFunc
	work    sync.WaitGroup

	mu     sync.Mutex
	shared map[string]*shared // by digest
}

// shared is the program behind all the modules with one digest.
type shared struct {
	users  int
	cancel context.CancelFunc
	// ready is closed once program or err is set.
	ready   chan struct{}
	program atomic.Pointer[program]
	err     error
}

// New returns an engine, which must be closed.
func New(ctx context.Context, options Options) (*Engine, error) {
	halfTheCores := max(1, runtime.GOMAXPROCS(0)/2)
	e := &Engine{
		limits:    cmp.Or(options.Limits, DefaultLimits()),
		logger:    cmp.Or(options.Logger, hclog.NewNullLogger()),
		temporary: options.CacheDir == "",
		slowLane:  make(chan struct{}, halfTheCores),
		compilers: make(chan struct{}, min(halfTheCores, 4)),
		shared:    map[string]*shared{},
	}
	err := e.limits.Validate()
	if err != nil {
		return nil, err
	}
	if e.temporary {
		if options.CacheDir, err = os.MkdirTemp("", "hookcell-modules-"); err != nil {
			return nil, fmt.Errorf("create the folder for compiled modules: %w", err)
		}
	}
	if e.cache, err = openCodeCache(options.CacheDir); err != nil {
		return nil, err
	}
	e.memory = newMemoryBudget(e.limits)
	e.closing, e.close = context.WithCancel(context.WithoutCancel(ctx))
	e.work.Go(e.tidyUntilClosed)
	e.logger.Debug("sandbox ready", "pageTracking", linear.Tracked())
	return e, nil
}

// Limits returns the limits in force.
func (e *Engine) Limits() Limits { return e.limits }

// Digest is the SHA-256 of a module, in hexadecimal.
func Digest(binary []byte) string {
	sum := sha256.Sum256(binary)
	return hex.EncodeToString(sum[:])
}

// Load checks, compiles and initialises a module, or shares one that is already
// loaded. If the module is at fault, the error is a [*ModuleError].
func (e *Engine) Load(ctx context.Context, binary []byte) (*Module, error) {
	if size := units.Bytes(len(binary)); size > e.limits.ModuleSize {
		return nil, badModule("it is %s, and the limit is %s (limits.rule.moduleSize)", size, e.limits.ModuleSize)
	}
	m := &Module{engine: e, digest: Digest(binary)}
	if m.shared = e.share(m.digest, binary); m.shared == nil {
		return nil, ErrClosed
	}
	var err error
	select {
	case <-m.shared.ready:
		err = m.shared.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Share returns another hold on a module that is loaded, or else nil.
func (e *Engine) Share(digest string) *Module {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.shared[digest]
	if s == nil || s.program.Load() == nil {
		return nil
	}
	s.users++
	return &Module{engine: e, digest: digest, shared: s}
}

// share adds a user. The first starts a load, which goes on while any is left.
func (e *Engine) share(digest string, binary []byte) *shared {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return nil
	}
	s := e.shared[digest]
	if s == nil {
		ctx, cancel := context.WithCancel(e.closing)
		s = &shared{cancel: cancel, ready: make(chan struct{})}
		e.shared[digest] = s
		binary = slices.Clone(binary)
		e.work.Go(func() {
			defer close(s.ready)
			p, err := loadProgram(ctx, e, binary)
			if s.err = err; err == nil {
				s.program.Store(p)
				e.work.Add(1)
				context.AfterFunc(ctx, func() {
					defer e.work.Done()
					s.program.Store(nil)
					p.close()
				})
			}
		})
	}
	s.users++
	return s
}

func (e *Engine) unshare(digest string, s *shared) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(e.shared, digest)
		s.cancel()
	}
}

func (e *Engine) tidyUntilClosed() {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			e.tidy(now)
		case <-e.closing.Done():
			return
		}
	}
}

// tidy frees the instances and compiled code that have gone unused.
func (e *Engine) tidy(now time.Time) {
	e.mu.Lock()
	loaded := slices.Collect(maps.Values(e.shared))
	e.mu.Unlock()
	for _, s := range loaded {
		if p := s.program.Load(); p != nil {
			p.dropUnusedInstances()
		}
	}
	e.warn("cannot remove a compiled module", e.cache.sweep(now))
}

func (e *Engine) warn(message string, err error) {
	if err != nil {
		e.logger.Warn(message, "error", err)
	}
}

// Close waits for running calls and closes every module. Compiled code stays in
// the cache folder.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.close()
	e.mu.Unlock()
	e.work.Wait()
	if e.temporary {
		return os.RemoveAll(e.cache.dir)
	}
	return nil
}

// Module is one user's hold on a loaded module. It is safe for concurrent use.
type Module struct {
	engine *Engine
	digest string
	shared *shared
	closed atomic.Bool
}

// Digest returns the [Digest] of the module's bytes.
func (m *Module) Digest() string { return m.digest }

// Run calls the rule, on an instance of its own in the state that
// initialisation left. The rule's own failure is a [*Failure]. Any other error,
// such as that of a cancelled context, says nothing about the rule.
func (m *Module) Run(ctx context.Context, call Call) (Result, error) {
	p := m.shared.program.Load()
	if p == nil || m.closed.Load() {
		return Result{}, ErrClosed
	}
	return p.run(ctx, &call)
}

// Close gives up the hold; calls that are running finish. It may be called twice.
func (m *Module) Close() {
	if !m.closed.Swap(true) {
		m.engine.unshare(m.digest, m.shared)
	}
}
