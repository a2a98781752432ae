package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func server(t testing.TB, variable, name string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		Skip(t, "needs "+name+" at "+variable+"; scripts/with-servers starts one")
	}
	return address
}

// Redis returns the URL of a throwaway server that all tests share.
func Redis(t testing.TB) string {
	t.Helper()
	return server(t, "RCF_TEST_REDIS_URL", "Redis")
}

// Postgres returns a superuser's URL for an empty database that is dropped after the test.
func Postgres(t testing.TB) string {
	t.Helper()
	address := server(t, "RCF_TEST_POSTGRES_URL", "PostgreSQL")
	location, err := url.Parse(address)
	if err != nil {
		t.Fatalf("RCF_TEST_POSTGRES_URL: %v", err)
	}
	administer := func(statement string) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, address)
		if err == nil {
			defer conn.Close(ctx)
			_, err = conn.Exec(ctx, statement)
		}
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	name := "test_" + strings.ToLower(rand.Text())
	administer("CREATE DATABASE " + name)
	t.Cleanup(func() { administer("DROP DATABASE " + name + " WITH (FORCE)") })
	location.Path = "/" + name
	return location.String()
}
