package store

import (
	"context"
	"database/sql"
	"sync"
)

const maxPreparedStatements = 512

// statementCache keeps SQLite's compiled statements, since compiling one costs
// more than running it. The PostgreSQL driver has a cache of its own.
type statementCache struct {
	mu       sync.RWMutex
	prepared map[string]*sql.Stmt
}

// prepare needs the writer's one connection, so it runs between transactions.
func (c *statementCache) prepare(ctx context.Context, writer *sql.DB, queries []string) {
	for _, query := range queries {
		if _, room := c.find(query); !room {
			continue
		}
		statement, err := writer.PrepareContext(ctx, query)
		if err != nil {
			return // the query goes on running unprepared
		}
		c.mu.Lock()
		if c.prepared == nil {
			c.prepared = map[string]*sql.Stmt{}
		}
		_, raced := c.prepared[query]
		if !raced {
			c.prepared[query] = statement
		}
		c.mu.Unlock()
		if raced {
			_ = statement.Close()
		}
	}
}

// find returns the query's statement or, lacking one, whether it could be kept.
func (c *statementCache) find(query string) (statement *sql.Stmt, room bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	statement = c.prepared[query]
	return statement, statement == nil && len(c.prepared) < maxPreparedStatements
}

func (tx *Tx) statement(ctx context.Context, query string) *sql.Stmt {
	if tx.db.postgres {
		return nil
	}
	statement, room := tx.db.statements.find(query)
	if statement != nil {
		return tx.StmtContext(ctx, statement)
	}
	if room {
		tx.unprepared = append(tx.unprepared, query)
	}
	return nil
}

// ExecContext is [sql.Tx.ExecContext] with the statement compiled only once. Its
// first error ends the transaction, as on PostgreSQL. SQLite may have rolled
// back, and would commit each later statement by itself.
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, _ error) {
	if tx.failure != nil {
		return nil, tx.failure
	}
	if statement := tx.statement(ctx, query); statement != nil {
		result, tx.failure = statement.ExecContext(ctx, args...)
	} else {
		result, tx.failure = tx.Tx.ExecContext(ctx, query, args...)
	}
	return result, tx.failure
}

// QueryRowContext is [sql.Tx.QueryRowContext] with the statement compiled only once.
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if statement := tx.statement(ctx, query); statement != nil {
		return statement.QueryRowContext(ctx, args...)
	}
	return tx.Tx.QueryRowContext(ctx, query, args...)
}
