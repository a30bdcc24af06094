package main

import (
	"log"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// startSyncing returns a function that waits until its text is on disk. Callers
// that wait together share one write, which replaces the last.
func startSyncing(path string) (store func(text string)) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|syscall.O_DSYNC, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	var mu sync.Mutex
	var texts []byte
	written, wake := make(chan struct{}), make(chan struct{}, 1)
	go func() {
		for range wake {
			runtime.Gosched()
			mu.Lock()
			taken, done := texts, written
			texts, written = nil, make(chan struct{})
			mu.Unlock()
			if _, err := file.WriteAt(taken, 0); err != nil {
				log.Fatal(err)
			}
			close(done)
		}
	}()
	return func(text string) {
		mu.Lock()
		if texts == nil {
			wake <- struct{}{}
		}
		texts = append(texts, text...)
		done := written
		mu.Unlock()
		<-done
	}
}
