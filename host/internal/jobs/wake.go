package jobs

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/hookcell/hookcell/host/internal/store"
)

// riverInsertTopic is where River listens for new jobs.
const riverInsertTopic = "river_insert"

func topic(queue string) string { return "jobs/" + queue }

// wakingDriver tells River of a new job the moment its transaction commits.
// River's own drivers for database/sql would find it only by polling.
type wakingDriver struct {
	riverdriver.Driver[*sql.Tx]
	db        *store.DB
	nodeQueue string
}

func (wakingDriver) SupportsListener() bool     { return true }
func (wakingDriver) SupportsListenNotify() bool { return false }

func (d wakingDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return &listener{db: d.db, nodeQueue: d.nodeQueue}
}

// listener turns the store's signals into River's notifications. River calls it
// from one goroutine at a time.
type listener struct {
	db          *store.DB
	nodeQueue   string
	shared, own <-chan struct{}
	stops       []func()
}

func (l *listener) Connect(context.Context) error {
	shared, stopShared := l.db.Watch(topic(river.QueueDefault))
	own, stopOwn := l.db.Watch(topic(l.nodeQueue))
	l.shared, l.own, l.stops = shared, own, append(l.stops, stopShared, stopOwn)
	return nil
}

func (l *listener) Close(context.Context) error {
	for _, stop := range l.stops {
		stop()
	}
	l.stops = nil
	return nil
}

func (l *listener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	queue := river.QueueDefault
	select {
	case <-l.shared:
	case <-l.own:
		queue = l.nodeQueue
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return &riverdriver.Notification{Topic: riverInsertTopic, Payload: fmt.Sprintf(`{"queue":%q}`, queue)}, nil
}

func (*listener) Listen(context.Context, string) error   { return nil }
func (*listener) Unlisten(context.Context, string) error { return nil }
func (*listener) Ping(context.Context) error             { return nil }
func (*listener) Schema() string                         { return "" }
func (*listener) SetAfterConnectExec(string)             {}
