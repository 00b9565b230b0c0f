package snowflake

import (
	"errors"
	"fmt"
	"strings"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"decant/connectors/internal/cloud"
	"decant/problem"
)

// Snowflake's error numbers.
const (
	internalError      = 603
	noWarehouse        = 606
	tooManyWaiters     = 625
	statementTimeout   = 630
	notFoundOrHidden   = 2003
	cannotUseObject    = 2043
	lacksPrivilege     = 3001
	overCreditQuota    = 90073
	mustSignInAgain    = 390104
	sessionExpired     = 390112
	masterTokenExpired = 390114
	roleNotGranted     = 390186
	roleNotFound       = 390189
	defaultNotFound    = 390201
	addressNotAllowed  = 390422
	needsNetworkPolicy = 390432

	// The driver's own errors are in this range. Their messages hold addresses, so they are not shown.
	firstDriverError, lastDriverError = 260000, 279999
)

const tryAgain = "Try again in a few minutes."

// answered returns Snowflake's refusal, or else the error for a failure to get one.
func answered(err error) (*sf.SnowflakeError, error) {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return nil, known
	}
	if refusal, ok := errors.AsType[*sf.SnowflakeError](err); ok {
		return refusal, nil
	}
	if _, after, found := strings.Cut(err.Error(), "HTTP Status: "); found {
		status, _, _ := strings.Cut(after, ".")
		return nil, cloud.Fault(problem.Unavailable, "Snowflake is busy or down, and answered with the status "+status, tryAgain)
	}
	return nil, cloud.Unreachable("Snowflake", err)
}

func fromDriver(refusal *sf.SnowflakeError) bool {
	return firstDriverError <= refusal.Number && refusal.Number <= lastDriverError
}

func quoted(refusal *sf.SnowflakeError) string {
	if fromDriver(refusal) {
		return fmt.Sprintf("A request to Snowflake failed with the driver's error %d", refusal.Number)
	}
	return fmt.Sprintf("Snowflake says (%06d): %s", refusal.Number, refusal.Message)
}

func (e *explorer) signInFault(err error) error {
	refusal, err := answered(err)
	if err != nil {
		return err
	}
	code, remedy := problem.Unauthorized, "Check the user and the token, and enter a new token if it has expired."
	switch number := refusal.Number; {
	case number == sf.ErrCodeServiceUnavailable, number == internalError:
		code, remedy = problem.Unavailable, tryAgain
	case fromDriver(refusal):
		remedy = "Check the account identifier and the endpoint."
	case number == roleNotGranted, number == roleNotFound:
		code, remedy = problem.Forbidden, "Check the role's name, and grant it with GRANT ROLE … TO USER."
	case number == defaultNotFound:
		code, remedy = problem.Forbidden, "Check the warehouse, the database and the schema, and grant the role USAGE on each."
	case number == addressNotAllowed, number == needsNetworkPolicy:
		code, remedy = problem.Forbidden, "Give the user a network policy that allows this server's address."
	case e.auth == "key_pair":
		remedy = "Check the account and the user, that the user's RSA_PUBLIC_KEY belongs to this key, and that the server's clock is right."
	case e.auth == "password":
		remedy = "Check the user and the password, or use a key pair if the user needs a second factor."
	}
	return cloud.Fault(code, quoted(refusal), remedy)
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	refusal, err := answered(err)
	if err != nil {
		return err
	}
	code, remedy := problem.Invalid, "Check the query or the table in a worksheet, with the same role."
	switch refusal.Number {
	case notFoundOrHidden, cannotUseObject:
		code, remedy = problem.NotFound, "Check the name and its case, and grant the role USAGE on the database and the schema and SELECT on the table."
	case lacksPrivilege:
		code, remedy = problem.Forbidden, "Grant the role USAGE on the warehouse, the database and the schema, and SELECT on the table."
	case noWarehouse:
		remedy = "Name a warehouse in the connection, grant the role USAGE on it, and let it resume by itself."
	case statementTimeout:
		code, remedy = problem.Limit, "Raise STATEMENT_TIMEOUT_IN_SECONDS, or use a larger warehouse."
	case overCreditQuota:
		code, remedy = problem.Limit, "Raise the resource monitor's quota, or use another warehouse."
	case internalError, tooManyWaiters, mustSignInAgain, sf.ErrSessionGone, sessionExpired, masterTokenExpired:
		code, remedy = problem.Unavailable, tryAgain
	default:
		if fromDriver(refusal) {
			code, remedy = problem.Unavailable, "Try again, and check that the server may reach the hosts in SYSTEM$ALLOWLIST()."
		}
	}
	return cloud.Fault(code, quoted(refusal), remedy)
}
