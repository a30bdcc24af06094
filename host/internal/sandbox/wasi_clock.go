package sandbox

import (
	"math"
	"time"
)

const (
	clockRealtime = iota
	clockMonotonic
	clockProcess
	clockThread
)

const (
	// clockTick is how far the monotonic clock moves on each read.
	clockTick = uint64(time.Microsecond)
	// maxElapsed keeps the clock from wrapping, however long the sleeps.
	maxElapsed = math.MaxInt64 / 2
)

func (c *call) clockResolution(args []uint64) errno {
	if uint32(args[0]) > clockThread {
		return errnoInvalid
	}
	le.PutUint64(c.bytes(args[1], 8), clockTick)
	return errnoSuccess
}

func (c *call) clockTime(args []uint64) errno {
	clock := uint32(args[0])
	if clock > clockThread {
		return errnoInvalid
	}
	le.PutUint64(c.bytes(args[2], 8), c.now(clock))
	return errnoSuccess
}

// now reads the wall clock as the time the delivery was received, which is the
// Unix epoch during initialisation, and every other clock as virtual.
func (c *call) now(clock uint32) uint64 {
	if clock != clockRealtime {
		c.wasi.elapsed += clockTick
		return c.wasi.elapsed
	}
	if c.impure = true; c.initializing() {
		return 0
	}
	return uint64(c.Document.Delivery().ReceivedAt) * uint64(time.Millisecond)
}

// poll never waits: streams are always ready, and a sleep moves the clock.
func (c *call) poll(args []uint64) errno {
	const subscriptionSize, eventSize, maxSubscriptions, tagClock = 48, 32, 64, 0
	count := uint64(uint32(args[2]))
	if count == 0 || count > maxSubscriptions {
		return errnoInvalid
	}
	subscriptions, events := c.bytes(args[0], count*subscriptionSize), c.bytes(args[1], count*eventSize)
	c.spend(len(subscriptions))

	var waits [maxSubscriptions]uint64
	shortest := uint64(math.MaxUint64)
	for i := range count {
		if subscription := subscriptions[i*subscriptionSize:]; subscription[8] == tagClock {
			waits[i] = c.sleepLength(subscription)
		}
		shortest = min(shortest, waits[i])
	}
	c.wasi.elapsed = min(c.wasi.elapsed+min(shortest, maxElapsed), max(c.wasi.elapsed, maxElapsed))

	ready := 0
	for i := range count {
		if subscription := subscriptions[i*subscriptionSize:]; waits[i] == shortest {
			event := [eventSize]byte{10: subscription[8]}
			copy(event[:], subscription[:8]) // the guest's own label
			copy(events[ready*eventSize:], event[:])
			ready++
		}
	}
	le.PutUint32(c.bytes(args[3], 4), uint32(ready))
	return errnoSuccess
}

func (c *call) sleepLength(subscription []byte) uint64 {
	const absolute = 1
	clock, timeout := le.Uint32(subscription[16:]), le.Uint64(subscription[24:])
	if subscription[40]&absolute == 0 {
		return timeout
	}
	return timeout - min(c.now(clock), timeout)
}
