package ingress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Nothing is known about a sender until its whole body is in, so these bound
// what strangers can make the host hold.
const (
	// A body up to smallBody is bounded by the number of connections alone.
	smallBody = 64 << 10
	// memoryBudget applies once to bodies that are arriving, and once to those
	// read back from the spool.
	memoryBudget = 64 << 20
	// spoolBudget bounds the spool, beyond the first spoolAllowance of each body.
	spoolBudget    = 2 << 30
	spoolAllowance = 1 << 20
)

var errSpoolFull = errors.New("too many large bodies are arriving at once")

// bodies reads request bodies. A slow sender can hold the memory for arriving
// bodies, but that only sends others by way of the disk.
type bodies struct {
	folder             string
	arriving, readBack *semaphore.Weighted
	spooled            atomic.Int64
}

// body is a request's bytes, and the budget that they are charged to.
type body struct {
	buffer *[]byte
	budget *semaphore.Weighted
	charge int64
}

func newBodies(folder string) *bodies {
	return &bodies{folder: folder, arriving: semaphore.NewWeighted(memoryBudget), readBack: semaphore.NewWeighted(memoryBudget)}
}

func (b body) uncharge() {
	if b.budget != nil {
		b.budget.Release(b.charge)
	}
}

// fill gives up the charge if it fails.
func (b body) fill(r io.Reader, size int64) (body, error) {
	b.buffer = allocate(size)
	if _, err := io.ReadFull(r, *b.buffer); err != nil {
		recycle(b.buffer)
		b.uncharge()
		return body{}, errAborted
	}
	return b, nil
}

func (b *bodies) read(req *http.Request, limit int64) (body, error) {
	switch size := req.ContentLength; {
	case size > limit:
		return body{}, errTooLarge
	case size < 0:
		return b.readChunked(req, limit)
	case size <= smallBody:
		return body{}.fill(req.Body, size)
	case b.arriving.TryAcquire(chargeFor(size)):
		return body{budget: b.arriving, charge: chargeFor(size)}.fill(req.Body, size)
	}
	return b.spool(req.Context(), req.Body, limit)
}

func (b *bodies) readChunked(req *http.Request, limit int64) (body, error) {
	var head bytes.Buffer
	switch size, err := head.ReadFrom(io.LimitReader(req.Body, min(limit+1, smallBody))); {
	case err != nil:
		return body{}, errAborted
	case size > limit:
		return body{}, errTooLarge
	case size < smallBody:
		return body{}.fill(&head, size)
	}
	return b.spool(req.Context(), io.MultiReader(&head, req.Body), limit)
}

func (b *bodies) spool(ctx context.Context, r io.Reader, limit int64) (body, error) {
	file, err := os.CreateTemp(b.folder, "spool")
	if err != nil {
		return body{}, fmt.Errorf("spool a large body: %w", err)
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return body{}, fmt.Errorf("spool a large body: %w", err)
	}
	spool := &spoolWriter{file: file, total: &b.spooled}
	defer spool.uncharge()
	size, err := io.Copy(spool, io.LimitReader(r, limit+1))
	switch {
	case spool.err != nil:
		return body{}, fmt.Errorf("spool a large body: %w", spool.err)
	case size > limit:
		return body{}, errTooLarge
	case err != nil || b.readBack.Acquire(ctx, chargeFor(size)) != nil:
		return body{}, errAborted
	}
	return body{budget: b.readBack, charge: chargeFor(size)}.fill(io.NewSectionReader(file, 0, size), size)
}

// spoolWriter keeps its own error, which tells a full disk from a sender's fault.
type spoolWriter struct {
	file          *os.File
	total         *atomic.Int64
	size, charged int64
	err           error
}

func (s *spoolWriter) Write(p []byte) (n int, err error) {
	if s.size += int64(len(p)); s.size > spoolAllowance {
		s.charged += int64(len(p))
		if s.total.Add(int64(len(p))) > spoolBudget {
			s.err = errSpoolFull
			return 0, s.err
		}
	}
	n, s.err = s.file.Write(p)
	return n, s.err
}

func (s *spoolWriter) uncharge() { s.total.Add(-s.charged) }

func chargeFor(size int64) int64 { return min(int64(1)<<sizeClass(size), memoryBudget) }
