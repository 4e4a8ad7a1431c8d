//! The stories of [`crate::gate`] on the fake forges.

use aicr_testkit::forge::FakeScene;

use crate::gate::suite;
use crate::gate::team::Team;

suite!(
    service_on_github,
    super::Team::with_service(super::FakeScene::github())
);
suite!(
    service_on_harness_code,
    super::Team::with_service(super::FakeScene::harness(false))
);
suite!(
    jobs_on_github,
    super::Team::with_jobs(super::FakeScene::github())
);
suite!(
    jobs_on_harness_code,
    super::Team::with_jobs(super::FakeScene::harness(false))
);
suite!(
    service_on_gitlab,
    super::Team::with_service(super::FakeScene::gitlab())
);
suite!(
    jobs_on_gitlab,
    super::Team::with_jobs(super::FakeScene::gitlab())
);
