// Package nap sleeps for less than a millisecond. On Linux, an idle Go process
// rounds [time.Sleep] up to one.
package nap

import "time"

// For returns at once unless d is positive. A signal may end it early.
func For(d time.Duration) {
	if d > 0 {
		sleep(d)
	}
}
