package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// outageCodes begin the SQLSTATE of a lost connection, a lack of disk or of
// connections, a shutdown, and a write to a standby.
var outageCodes = []string{"08", "53", "57P", "25006"}

// Outage reports whether err says that the database cannot work for now, and
// so is no fault of the statement.
func Outage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() == sqlite3.SQLITE_FULL
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(outageCodes, func(code string) bool { return strings.HasPrefix(failure.Code, code) })
	}
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	return unreachable
}
