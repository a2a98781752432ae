package relay_test

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/probes/service/relay"
	"github.com/rcf/rcf/internal/testenv"
)

func TestParse(t *testing.T) {
	for connection, want := range map[string][3]string{
		"postgres://app:p%40ss@db.test/shop?sslmode=disable": {"db.test:5432", "p@ss", "postgres://app:p%40ss@127.0.0.1:9/shop?sslmode=disable"},
		"postgresql+asyncpg://app@db.test:6432/shop":         {"db.test:6432", "", "postgresql+asyncpg://app@127.0.0.1:9/shop"},
		"jdbc:postgresql://db.test/shop?password=secret":     {"db.test:5432", "secret", "jdbc:postgresql://127.0.0.1:9/shop?password=secret"},
		"redis://:secret@[::1]":                              {"[::1]:6379", "secret", "redis://:secret@127.0.0.1:9"},
		"http://api.test?owner=a@b":                          {"api.test:80", "", "http://127.0.0.1:9?owner=a@b"},
		"app:p@ss@tcp(db.test)/shop?parseTime=true":          {"db.test:3306", "p@ss", "app:p@ss@tcp(127.0.0.1:9)/shop?parseTime=true"},
		"cache.test:11211":                                   {"cache.test:11211", "", "127.0.0.1:9"},
		"user=app host=db.test password='a b' port=6432":     {"db.test:6432", "a b", "host=127.0.0.1 port=9 user=app password='a b'"},
	} {
		target, err := relay.Parse(connection)
		testenv.Must(t, err)
		if got := [3]string{target.Address, target.Password, target.Via(9)}; got != want {
			t.Errorf("%s gives %q, want %q", connection, got, want)
		}
	}
}

func TestParseRefusesWhatIsNotOneServer(t *testing.T) {
	for _, connection := range []string{
		"", "secret", "sqlite:///secret.db", "file:secret.db", "postgres:///secret?host=/run", "host=/run password=secret",
		"mongodb+srv://a:secret@cluster.test/db", "mongodb://a:secret@one.test:1,two.test:2/db", "custom://a:secret@host.test",
	} {
		if _, err := relay.Parse(connection); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives the error %v", connection, err)
		}
	}
}

func TestCutStallAndRestore(t *testing.T) {
	echo := testenv.EchoServer(t)
	spare, err := net.Listen("tcp", relay.Host+":0")
	testenv.Must(t, err)
	address := spare.Addr().String()
	spare.Close()
	r, err := relay.Listen(address, echo)
	testenv.Must(t, err)
	defer r.Close()

	dial := func() net.Conn {
		conn, err := net.Dial("tcp", address)
		testenv.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	// roundTrip sends text, and reads one byte back.
	roundTrip := func(conn net.Conn, text string, wait time.Duration) error {
		_, _ = io.WriteString(conn, text) // the read reports a closed connection
		testenv.Must(t, conn.SetReadDeadline(time.Now().Add(wait)))
		_, err := conn.Read(make([]byte, 1))
		return err
	}

	old := dial()
	testenv.Must(t, roundTrip(old, "a", time.Minute))

	testenv.Must(t, r.Set(relay.Stalled))
	stalled := []net.Conn{old, dial()}
	for _, conn := range stalled {
		if err := roundTrip(conn, "b", 50*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("a stalled connection gave %v", err)
		}
	}
	testenv.Must(t, r.Set(relay.Open))
	for _, conn := range stalled {
		testenv.Must(t, roundTrip(conn, "", time.Minute))
	}

	testenv.Must(t, r.Set(relay.Cut))
	if err := roundTrip(old, "", time.Minute); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a connection that was open before the cut gave %v", err)
	}
	if conn, err := net.Dial("tcp", address); err == nil {
		conn.Close()
		t.Fatal("a cut relay accepted a connection")
	}

	testenv.Must(t, r.Set(relay.Open))
	testenv.Must(t, roundTrip(dial(), "c", time.Minute))
	if got := r.Connections(); got != 3 {
		t.Errorf("it counted %d connections, want 3", got)
	}
}
