package linear

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const imageSize = 1 << 18

func newMemory(t *testing.T) *Memory {
	m, err := New(2 * maxScannedBytes)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

func newImage(t *testing.T) (*Image, []byte) {
	m := newMemory(t)
	m.Grow(imageSize)
	for _, offset := range []int{0, 3 * pageSize, 4*pageSize + 1, imageSize/2 - 1} {
		m.Bytes()[offset] = 7
	}
	_, err := m.Capture(imageSize/2 - 1)
	require.ErrorIs(t, err, ErrImageTooLarge)
	image, err := m.Capture(imageSize / 2)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, image.Close()) })
	return image, slices.Clone(m.Bytes())
}

func TestRestoreUndoesAnyUse(t *testing.T) {
	for name, tracked := range map[string]bool{"tracked": Tracked(), "portable": false} {
		t.Run(name, func(t *testing.T) {
			image, want := newImage(t)
			m, random := newMemory(t), rand.New(rand.NewPCG(1, 2))
			require.NoError(t, m.Load(image))
			for range 1000 {
				m.tracker.on = tracked
				m.Watch()
				if random.IntN(10) == 0 {
					m.Unwatch()
					runtime.Gosched()
				}
				if random.IntN(3) == 0 {
					m.Grow(imageSize * 2)
					require.Equal(t, imageSize, bytes.Count(m.Bytes()[imageSize:], []byte{0}))
				}
				for range random.IntN(3) {
					m.Bytes()[random.IntN(len(m.Bytes()))>>random.IntN(8)] = 1
				}
				if size := []int{2 * maxWrittenBytes, 2 * maxScannedBytes, 0}[min(random.IntN(200), 2)]; size > 0 {
					m.Grow(size)
					copy(m.Bytes(), bytes.Repeat([]byte{1}, 2*maxWrittenBytes))
				}
				require.NoError(t, m.Restore())
				require.True(t, bytes.Equal(want, m.Bytes()))
			}
		})
	}
}

func TestMemoriesOfOneImageAreApart(t *testing.T) {
	image, want := newImage(t)
	first, second := newMemory(t), newMemory(t)
	require.NoError(t, first.Load(image))
	clear(first.Bytes())
	require.NoError(t, second.Load(image))
	require.True(t, bytes.Equal(want, second.Bytes()))
}
