package org.jobd.daemon.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccountsTest {
  private static KnownHost peer(String account) {
    return new KnownHost("p", new Address("p", 1), new HostKey("k"), account);
  }

  /** This daemon runs as jobd if it is a system one, and else as ann. */
  @ParameterizedTest
  @CsvSource({
    // here,  peer,   user=, asked by, runs as
    "system, system, '', bob, bob",
    "system, system, bob, bob, bob",
    "system, system, bob, eve, ''",
    "system, personal, '', bob, ''",
    "system, personal, bob, eve, bob",
    "personal, personal, '', eve, ann",
    "personal, personal, ann, eve, ann",
    "personal, personal, bob, bob, ''",
    "personal, system, '', ann, ann",
    "personal, system, '', eve, ''",
    "personal, system, ann, eve, ''"
  })
  void nobodyRunsAnythingAsSomeoneElse(
      String here, String there, String confinedTo, String asked, String runsAs) {
    boolean system = here.equals("system");
    Accounts.AccountChoice choice =
        new Accounts(system, system ? "jobd" : "ann", 1000)
            .choose(peer(confinedTo), there.equals("system"), asked);
    if (runsAs.isEmpty()) {
      assertThat(choice).isInstanceOf(Accounts.Refusal.class);
    } else {
      assertThat(choice).isEqualTo(new Accounts.Account(runsAs));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "root,0,ADMINISTRATOR",
    "mail,999,VIEWER",
    "jobd,5000,VIEWER",
    "ann,1000,USER",
    "ann,59999,USER",
    "service,60000,VIEWER",
    "nobody,65534,VIEWER",
    "service,65535,VIEWER",
    "ann,65536,USER",
    "nfsnobody,4294967294,VIEWER"
  })
  void roles(String user, long uid, Accounts.Role role) {
    assertThat(new Accounts(true, "jobd", 1000).roleOf(user, uid)).isEqualTo(role);
    assertThat(new Accounts(false, "bob", 1000).roleOf(user, uid)).isEqualTo(Accounts.Role.REFUSED);
  }

  @Test
  void onlyAnEqualMayDrainAHost() {
    Accounts system = new Accounts(true, "jobd", 1000);
    assertThat(
            List.of(
                system.acceptsControlFrom(peer(""), true),
                system.acceptsControlFrom(peer("bob"), true),
                system.acceptsControlFrom(peer(""), false)))
        .containsExactly(true, false, false);
  }
}
