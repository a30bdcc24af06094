package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// A statement of the transfer holds at most this much, or one row.
const transferBatchBytes = 4 << 20

// Tables lists hookcell's own tables in a SQLite database, each after those it
// refers to.
func (db *DB) Tables(ctx context.Context) ([]string, error) {
	return All(ctx, db.reader, Value[string], `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'river_*' AND name NOT GLOB 'goose_*' ORDER BY rowid`)
}

// Import copies an idle SQLite database into this empty PostgreSQL one, with its
// unfinished jobs, in one transaction.
func (db *DB) Import(ctx context.Context, source *DB) error {
	tables, err := source.Tables(ctx)
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		if err := tx.allowIdling(ctx); err != nil {
			return err
		}
		if err := tx.makeRoom(ctx, tables); err != nil {
			return err
		}
		for _, table := range tables {
			if table == "nodes" {
				continue // none of them is alive
			}
			if err := tx.importTable(ctx, source, table); err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
		}
		if err := tx.importJobs(ctx, source); err != nil {
			return fmt.Errorf("copy the job queue: %w", err)
		}
		// Until autovacuum came by, the first queries would read whole tables.
		_, err := tx.ExecContext(ctx, `ANALYZE `+strings.Join(tables, ", "))
		return err
	})
}

// makeRoom removes the rows that migrations put in the tables named *_head, and
// refuses a database that has any other.
func (tx *Tx) makeRoom(ctx context.Context, tables []string) error {
	if _, err := tx.ExecContext(ctx, `LOCK TABLE `+strings.Join(tables, ", ")); err != nil {
		return err
	}
	for _, table := range tables {
		if strings.HasSuffix(table, "_head") {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+table); err != nil {
				return err
			}
		}
		switch used, err := One(ctx, tx, Value[bool], `SELECT EXISTS (SELECT 1 FROM `+table+`)`); {
		case err != nil:
			return err
		case used:
			return fmt.Errorf("the PostgreSQL database is in use (the table %s has rows): give a new, empty one", table)
		}
	}
	return nil
}

type column struct {
	name, dataType string
	identity       bool
}

// convert turns SQLite's loosely typed value into the column's type.
func (c column) convert(value any) (converted any, size int) {
	switch value := value.(type) {
	case int64:
		if c.dataType == "boolean" {
			return value != 0, 1
		}
	case string:
		if c.dataType == "bytea" {
			return []byte(value), len(value)
		}
		return value, len(value)
	case []byte:
		if c.dataType == "text" {
			return string(value), len(value)
		}
		// The driver reads an empty blob as a nil slice, which would become NULL.
		return append([]byte{}, value...), len(value)
	}
	return value, 8
}

func (tx *Tx) importTable(ctx context.Context, source *DB, table string) error {
	columns, err := All(ctx, tx, func(row Row) (c column, err error) {
		err = row.Scan(&c.name, &c.dataType, &c.identity)
		return c, err
	}, `SELECT column_name, data_type, is_identity = 'YES' FROM information_schema.columns
		WHERE table_schema = current_schema() AND table_name = $1`, table)
	if err != nil {
		return err
	}
	if err := tx.importRows(ctx, source, table, columns); err != nil {
		return err
	}
	serial := slices.IndexFunc(columns, func(c column) bool { return c.identity })
	if serial < 0 {
		return nil
	}
	next, err := One(ctx, source.reader, Value[int64], `SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = $1`, table)
	if err == nil {
		_, err = tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), $3, false)`, table, columns[serial].name, next)
	}
	return err
}

func (tx *Tx) importRows(ctx context.Context, source *DB, table string, columns []column) error {
	names, row, targets := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		names[i], targets[i] = `"`+c.name+`"`, &row[i]
	}
	list := strings.Join(names, ", ")
	insert := tx.Rows(ctx, &Rows{Width: len(columns), Query: `INSERT INTO ` + table + ` (` + list + `) VALUES {{rows}}`})
	rows, err := source.reader.QueryContext(ctx, `SELECT `+list+` FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	for bytes := 0; rows.Next(); {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, c := range columns {
			value, size := c.convert(row[i])
			row[i], bytes = value, bytes+size
		}
		insert.Add(row...)
		if bytes > transferBatchBytes {
			if err := insert.Flush(); err != nil {
				return err
			}
			bytes = 0
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return insert.Flush()
}

// importJobs goes through River, whose tables differ between the databases.
func (tx *Tx) importJobs(ctx context.Context, source *DB) error {
	from, to := source.RiverDriver().GetExecutor(), tx.db.RiverDriver().UnwrapExecutor(tx.Tx)
	ids, err := All(ctx, source.reader, Value[int64], `SELECT id FROM river_job WHERE finalized_at IS NULL ORDER BY id`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		job, err := from.JobGetByID(ctx, &riverdriver.JobGetByIDParams{ID: id})
		if err != nil {
			return err
		}
		if job.State == rivertype.JobStateRunning {
			job.State, job.Attempt = rivertype.JobStateAvailable, job.Attempt-1
		}
		_, err = to.JobInsertFull(ctx, &riverdriver.JobInsertFullParams{
			Kind: job.Kind, EncodedArgs: job.EncodedArgs, Queue: job.Queue, Priority: job.Priority, State: job.State,
			Attempt: job.Attempt, MaxAttempts: job.MaxAttempts, CreatedAt: &job.CreatedAt, ScheduledAt: &job.ScheduledAt,
			Metadata: job.Metadata, Tags: job.Tags,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
