// Command interpreter is a rule whose config, a number, seeds a decision
// procedure: which field it reads next, and whether it goes on, follow from all
// it has seen. Some paths also consult the clock or the delivery id.
package main

import (
	"time"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

var pointers = []string{
	"/event/name", "/source", "/event/payload/a", "/event/payload/b", "/event/payload/b/c", "/event/payload/b/0", "/event/payload", "/deliveryId",
}

func init() { hookcell.Handle(decide) }

func main() {}

func decide(d hookcell.Delivery) (*hookcell.Session, error) {
	seed, _ := d.Config("/seed").Int()
	state := uint64(seed)
	mix := func(value uint64) uint64 {
		state = (state ^ value) * 0x9e3779b97f4a7c15
		return state >> 40
	}
	for range 5 {
		switch choice := mix(1) % 16; choice {
		case 0, 1, 2:
			return nil, nil
		case 3:
			return &hookcell.Session{Title: "match"}, nil
		case 4:
			mix(uint64(time.Now().UnixMilli()))
		default:
			for _, c := range d.Get(pointers[mix(2)%uint64(len(pointers))]).JSON() {
				mix(uint64(c))
			}
		}
	}
	return nil, nil
}
