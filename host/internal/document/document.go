// Package document is the JSON a rule reads. A payload is checked and indexed
// once, then any number of rules address it with RFC 6901 pointers and get its
// bytes exactly as they were sent. Of duplicate keys, the last wins.
package document

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hookcell/hookcell/abi"
)

const payloadPointer = "/event/payload"

// Document is one delivery as JSON. It is safe for concurrent use, and valid
// until its payload is released.
type Document struct {
	delivery abi.Delivery
	payload  *Payload

	// head is the document's text up to the payload, and the spans point into it.
	head                                       []byte
	kind, source, deliveryID, receivedAt, name span
	eventStart                                 int
	headBuffer                                 [256]byte

	joinOnce sync.Once
	whole    []byte
}

// New returns the document of a delivery whose payload has been parsed as p.
func New(delivery abi.Delivery, p *Payload) *Document {
	delivery.Event.Payload = p.Bytes()
	d := &Document{delivery: delivery, payload: p}
	d.head = d.headBuffer[:0]
	d.kind = d.addString(`{"kind":`, delivery.Kind)
	d.source = d.addString(`,"source":`, delivery.Source)
	d.deliveryID = d.addString(`,"deliveryId":`, delivery.DeliveryID)

	d.head = append(d.head, `,"receivedAt":`...)
	start := len(d.head)
	d.head = strconv.AppendInt(d.head, delivery.ReceivedAt, 10)
	d.receivedAt = newSpan(start, len(d.head))

	d.head = append(d.head, `,"event":`...)
	d.eventStart = len(d.head)
	d.name = d.addString(`{"name":`, delivery.Event.Name)
	d.head = append(d.head, `,"payload":`...)
	return d
}

func (d *Document) addString(prefix, value string) span {
	d.head = append(d.head, prefix...)
	start := len(d.head)
	d.head = AppendQuoted(d.head, value)
	return newSpan(start, len(d.head))
}

// Delivery returns the delivery. Its payload is shared, not copied.
func (d *Document) Delivery() abi.Delivery { return d.delivery }

// Payload returns the parsed payload.
func (d *Document) Payload() *Payload { return d.payload }

// Lookup returns the JSON text at a pointer, which the caller must not change.
// A malformed pointer finds nothing. Only "" and "/event" copy the payload,
// once for the document.
func (d *Document) Lookup(pointer string) (raw []byte, found bool) {
	if rest, ok := strings.CutPrefix(pointer, payloadPointer); ok {
		return d.payload.Lookup(rest)
	}
	switch pointer {
	case "/event/name":
		return d.name.of(d.head), true
	case "/source":
		return d.source.of(d.head), true
	case "/deliveryId":
		return d.deliveryID.of(d.head), true
	case "/kind":
		return d.kind.of(d.head), true
	case "/receivedAt":
		return d.receivedAt.of(d.head), true
	case "/event":
		whole := d.join()
		return newSpan(d.eventStart, len(whole)-1).of(whole), true
	case "":
		return d.join(), true
	}
	return nil, false
}

func (d *Document) join() []byte {
	d.joinOnce.Do(func() {
		payload, _ := d.payload.Lookup("")
		d.whole = slices.Concat(d.head, payload, []byte("}}"))
	})
	return d.whole
}
