"""Writes the simulated tables beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
random = np.random.default_rng(0)

# 60 patients with 6 visits each. A patient's visits resemble each other, and two of the markers
# say a little about the diagnosis.
profile = random.normal(size=(60, 5))
ill = profile[:, 0] + profile[:, 1] + random.normal(size=60) * 0.8 > 0
patient = np.repeat(np.arange(60), 6)
markers = profile[patient] + random.normal(size=(360, 5)) * 0.15
visits = pd.DataFrame(markers.round(2), columns=[f"marker_{letter}" for letter in "abcde"])
visits.insert(0, "patient", [f"P{number + 1:02}" for number in patient])
visits["diagnosis"] = np.where(ill[patient], "ill", "well")
visits.to_csv(HERE / "visits.csv", index=False, lineterminator="\n")

# Two years of daily rentals, which follow the weather and grow slowly.
days = pd.date_range("2024-01-01", periods=730)
temperature = 12 - 9 * np.cos(np.arange(730) * 2 * np.pi / 365) + random.normal(size=730) * 3
rain = random.exponential(4, 730) * (random.random(730) < 0.35)
weekend = (days.day_of_week > 4).astype(int)
rentals = (
    200 + 9 * temperature - 8 * rain + 45 * weekend + 0.04 * np.arange(730) + random.normal(size=730) * 20
)
table = {"temperature": temperature.round(1), "rain": rain.round(1), "weekend": weekend}
pd.DataFrame({"date": days, **table, "rentals": rentals.round().astype(int)}).to_csv(
    HERE / "rentals.csv", index=False, lineterminator="\n"
)


def cohort(prefix: str, rows: int, mean_age: float) -> pd.DataFrame:
    """Patients whose risk of readmission grows with age. Weight follows BMI, and adds nothing to it."""
    age, bmi = random.normal(mean_age, 11, rows).round(), random.normal(27, 4, rows).round(1)
    creatinine = random.lognormal(0, 0.3, rows).round(2)
    sex, diabetes = random.choice(["female", "male"], rows), random.random(rows) < 0.25
    odds = np.exp(-2 + 0.07 * (age - 62) + 0.1 * (bmi - 27) + 2 * np.log(creatinine) + 0.9 * diabetes)
    columns = {
        "patient": [f"{prefix}{number + 1:03}" for number in range(rows)],
        "sex": sex,
        "age": age.astype(int),
        "bmi": bmi,
        "weight": (bmi * random.normal(1.7, 0.06, rows) ** 2).round().astype(int),
        "creatinine": np.where(random.random(rows) < 0.05, np.nan, creatinine),
        "diabetes": np.where(diabetes, "yes", "no"),
        "readmitted": np.where(random.random(rows) < odds / (1 + odds), "yes", "no"),
    }
    return pd.DataFrame(columns)


# The patients of two hospitals. The second one's are older.
cohort("A", 600, 62).to_csv(HERE / "cohort.csv", index=False, lineterminator="\n")
cohort("B", 300, 69).to_csv(HERE / "second_cohort.csv", index=False, lineterminator="\n")
# Young patients, of whom few are readmitted.
cohort("C", 999, 42).to_csv(HERE / "cohort_young.csv", index=False, lineterminator="\n")


def follow_up(rows: int) -> pd.DataFrame:
    """Patients who are followed until they relapse or leave. It has a seed of its own."""
    random = np.random.default_rng(1)
    age = random.normal(58, 11, rows).round().astype(int)
    nodes = random.geometric(0.3, rows) - 1
    grade = random.choice(["low", "high"], rows)
    treated = random.random(rows) < 0.5
    hazard = np.exp(0.02 * (age - 58) + 0.2 * nodes + 0.7 * (grade == "high") - 0.5 * treated)
    relapse = 3500 * (random.exponential(size=rows) / hazard) ** 0.8
    leaving = random.uniform(200, 2900, rows)
    columns = {
        "patient": [f"P{number + 1:03}" for number in range(rows)],
        "age": age,
        "nodes": nodes,
        "grade": grade,
        "treated": np.where(treated, "yes", "no"),
        "days": np.ceil(np.minimum(relapse, leaving)).astype(int),
        "relapsed": np.where(relapse <= leaving, "yes", "no"),
    }
    return pd.DataFrame(columns)


follow_up(600).to_csv(HERE / "follow_up.csv", index=False, lineterminator="\n")
