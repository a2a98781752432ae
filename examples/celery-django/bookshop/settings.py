import os

from celery.schedules import crontab

SECRET_KEY = os.environ.get("SECRET_KEY", "for development only")
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.sessions", "orders"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "bookshop.db"}}
EMAIL_HOST = "smtp.bookshop.example"
TIME_ZONE = "America/New_York"

CELERY_BROKER_URL = CELERY_RESULT_BACKEND = os.environ.get("REDIS_URL", "redis://localhost:6379/0")
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_REJECT_ON_WORKER_LOST = True
CELERY_TASK_SOFT_TIME_LIMIT = 120
CELERY_TASK_TIME_LIMIT = 150
CELERY_TIMEZONE = TIME_ZONE
CELERY_BEAT_SCHEDULE = {
    "clear-sessions": {"task": "orders.tasks.clear_sessions", "schedule": crontab(hour=4, minute=0)}
}
