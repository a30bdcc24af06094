package store

import (
	"sync"
	"time"
)

// pollInterval is how long a change made on another node may go unnoticed.
const pollInterval = 500 * time.Millisecond

type watchers struct {
	mu      sync.RWMutex
	byTopic map[string]map[watcher]struct{}
}

type watcher chan struct{}

func (w watcher) wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Watch returns a channel that says "look again": after a [Tx.Notify] of the
// topic on this node and, on PostgreSQL, twice a second for the other nodes'
// sake. Signals coalesce, so a slow watcher delays nobody. Watch before the first
// look, and call stop once when done.
func (db *DB) Watch(topic string) (changed <-chan struct{}, stop func()) {
	w, all := make(watcher, 1), &db.watchers
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTopic == nil {
		all.byTopic = map[string]map[watcher]struct{}{}
	}
	if all.byTopic[topic] == nil {
		all.byTopic[topic] = map[watcher]struct{}{}
	}
	all.byTopic[topic][w] = struct{}{}

	stopped := make(chan struct{})
	if db.postgres {
		go w.poll(stopped)
	}
	return w, func() {
		close(stopped)
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.byTopic[topic], w)
		if len(all.byTopic[topic]) == 0 {
			delete(all.byTopic, topic)
		}
	}
}

func (w watcher) poll(stopped <-chan struct{}) {
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-tick:
			w.wake()
		case <-stopped:
			return
		}
	}
}

// Notify wakes the topic's watchers on this node.
func (db *DB) Notify(topic string) {
	db.watchers.mu.RLock()
	defer db.watchers.mu.RUnlock()
	for w := range db.watchers.byTopic[topic] {
		w.wake()
	}
}
