package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresConnections = 12
	connectTimeout      = 5 * time.Second
	// commitGrace is how long a commit is awaited after its caller has given up.
	commitGrace = 3 * time.Second
)

// sessionSettings has the server end the transaction of a node that froze or was
// cut off, before the other nodes' deliveries give up waiting for its locks. It
// also keeps a server that is tuned for speed from acknowledging what is not on disk.
const sessionSettings = `SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

func (db *DB) connectPostgres(postgresURL string) error {
	config, err := pgx.ParseConfig(postgresURL)
	if err != nil {
		// The parser's message quotes the URL, which may hold a password.
		return errors.New("database is not a valid PostgreSQL URL")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hookcell")
	settings := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	})
	db.writer = sized(stdlib.OpenDB(*config, settings), postgresConnections)
	db.reader = sized(stdlib.OpenDB(*config, settings), readConnections)
	return nil
}

// leavePacksUncompressed keeps PostgreSQL from trying to compress them a second
// time. It is no migration, which would shut out nodes that can read the result.
// Other nodes' deliveries queue behind its lock, so it does not outwait a dump.
func (db *DB) leavePacksUncompressed(ctx context.Context) error {
	done, err := One(ctx, db.reader, Value[bool], `SELECT attstorage = 'e' FROM pg_attribute WHERE attrelid = 'packs'::regclass AND attname = 'data'`)
	if err != nil || done {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		_, err := tx.ExecContext(ctx, `SET LOCAL lock_timeout = '250ms'; ALTER TABLE packs ALTER data SET STORAGE EXTERNAL`)
		return err
	})
}

// commitContext outlives ctx, since cancelling a commit under way leaves its
// result unknown. It does end for a PostgreSQL server that has gone silent.
func (db *DB) commitContext(ctx context.Context) (_ context.Context, release func()) {
	if !db.postgres {
		return context.WithoutCancel(ctx), func() {}
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(commitGrace, cancel) })
	return lasting, func() {
		stop()
		cancel()
	}
}

// allowIdling lets a PostgreSQL transaction wait for slow work elsewhere.
func (tx *Tx) allowIdling(ctx context.Context) error {
	_, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`)
	return err
}
